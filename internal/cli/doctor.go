package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"yoke/agent/gate"
	"yoke/agent/salvage"
	"yoke/internal/models"
	"yoke/internal/safetext"
	"yoke/launcher"
	"yoke/llm"
	"yoke/tui"
)

// finding is the outcome of one check.
type finding struct {
	Check  string `json:"check"`
	Status string `json:"status"` // ok, failed or skipped
	Detail string `json:"detail"`
}

// doctor runs checks in order; later ones use the model that an earlier one opened.
type doctor struct {
	*flags
	models *models.Library
	chat   llm.Model
}

func doctorCommand(f *flags) *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check the settings, browser, profile, display and model, and say how to mend them",
		Args:  cobra.NoArgs,
		RunE:  (&doctor{flags: f}).run,
	}
}

func (d *doctor) run(cmd *cobra.Command, _ []string) error {
	checks := []struct {
		name, needs string
		run         func(context.Context) (string, error)
	}{
		{"settings", "", d.checkSettings},
		{"browser", "", d.checkBrowser},
		{"profile", "browser", d.checkProfile},
		{"display", "", d.checkDisplay},
		{"model", "settings", d.checkModel},
		{"roles", "model", d.checkRoles},
		{"tool call", "model", d.checkToolCall},
	}
	var findings []finding
	passed := map[string]bool{"": true}
	for _, check := range checks {
		found := finding{check.name, "skipped", "mend the " + check.needs + " first"}
		if passed[check.needs] {
			detail, err := check.run(cmd.Context())
			found.Status, found.Detail, passed[check.name] = "ok", detail, err == nil
			if err != nil {
				found.Status, found.Detail = "failed", err.Error()
			}
		}
		if err := cmd.Context().Err(); err != nil {
			return err
		}
		findings = append(findings, found)
		if !d.json {
			fmt.Fprintf(cmd.OutOrStdout(), "%-8s %-10s %s\n", found.Status, found.Check, safetext.Line(found.Detail))
		}
	}
	if d.json {
		if err := printJSON(cmd.OutOrStdout(), findings); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(findings, func(found finding) bool { return found.Status == "failed" }) {
		return exitError{exitFailed, nil}
	}
	return nil
}

func (d *doctor) checkSettings(context.Context) (_ string, err error) {
	if d.models, err = d.library(); err != nil {
		return "", err
	}
	settings, err := d.config()
	if err != nil {
		return "", err
	}
	_, err = d.gateOptions(gate.Ask, settings)
	if err = cmp.Or(err, tui.CheckKeys(settings.Keys)); err != nil {
		return "", err
	}
	_, missing := os.Stat(configFile())
	if errors.Is(missing, os.ErrNotExist) {
		return "the defaults; there is no " + configFile(), nil
	}
	return configFile(), nil
}

func (d *doctor) checkBrowser(context.Context) (string, error) {
	if d.attach != "" {
		return "none is needed with --attach", nil
	}
	return launcher.Find()
}

// checkProfile really opens the browser, and closes it again if it was closed.
func (d *doctor) checkProfile(ctx context.Context) (string, error) {
	options := d.browser()
	options.Headless = true
	conn, started, err := launcher.Connect(ctx, options)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	status, err := d.status(ctx)
	if err != nil {
		return "", err
	} else if !status.Running {
		return "", errors.New("the browser closed as soon as it had opened; run `yoke doctor` again")
	}
	if started.Launched && status.Clients <= 1 {
		err = launcher.Quit(ctx, options)
	}
	return fmt.Sprintf("%s opens in %s", cmp.Or(status.Attached, status.Profile), status.Browser), err
}

func (d *doctor) checkDisplay(context.Context) (string, error) {
	if launcher.HasDisplay() {
		return "the browser can show a window", nil
	}
	return "none, so the browser runs headless; to watch it or sign in, run yoke on a desktop or set DISPLAY", nil
}

func (d *doctor) checkModel(ctx context.Context) (_ string, err error) {
	if d.chat, err = d.models.Default(ctx); err != nil {
		return "", err
	}
	info, err := d.chat.Info(ctx)
	return describeModel(info), err
}

func (d *doctor) checkRoles(ctx context.Context) (string, error) {
	var roles []string
	for _, job := range llm.Jobs() {
		model, err := d.models.ForJob(job)
		if model != nil {
			var info llm.Info
			info, err = model.Info(ctx)
			roles = append(roles, fmt.Sprintf("%s: %s/%s", job, info.Provider, info.Model))
		}
		if err != nil {
			return "", fmt.Errorf("roles.%s: %w", job, err)
		}
	}
	return cmp.Or(strings.Join(roles, ", "), "one model does every job"), nil
}

func (d *doctor) checkToolCall(ctx context.Context) (string, error) {
	schema := json.RawMessage(`{"type":"object","properties":{"ref":{"type":"integer"}},"required":["ref"]}`)
	began := time.Now()
	reply, err := d.chat.Chat(ctx, llm.Request{
		System:    "You operate a web browser by calling tools.",
		Tools:     []llm.Tool{{Name: "click", Description: "Click the element with this ref.", Schema: schema}},
		Messages:  []llm.Message{{Role: llm.User, Text: "The page shows:\n[3] link \"Home\"\n[7] button \"Save\"\n\nClick Save."}},
		MaxTokens: 2048,
	}, nil)
	if err != nil {
		return "", err
	}
	const advice = "choose an abler model (`yoke models`), or turn on tool calls in its server"
	calls := reply.Message.Calls
	if len(calls) == 0 { // a run mends the same slips
		_, calls = salvage.Calls(reply.Message.Text, func(name string) bool { return name == "click" })
	}
	if len(calls) == 0 {
		return "", fmt.Errorf("asked to click, the model only wrote %q; %s", safetext.Clip(reply.Message.Text, 100), advice)
	}
	call := calls[0]
	arguments, err := salvage.Arguments(call.Arguments, schema)
	if err != nil || salvage.Name(call.Name) != "click" || gjson.GetBytes(arguments, "ref").Int() != 7 {
		return "", fmt.Errorf("asked to click [7], the model called %s; %s", safetext.Clip(call.Name+call.Arguments, 100), advice)
	}
	return fmt.Sprintf("the model clicked the right button in %s", time.Since(began).Round(100*time.Millisecond)), nil
}
