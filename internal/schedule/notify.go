package schedule

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"yoke/internal/safetext"
)

const notifyTimeout = 30 * time.Second

func isAddress(target string) bool {
	first, _, _ := strings.Cut(strings.TrimSpace(target), " ")
	return strings.Contains(first, "://")
}

func checkTarget(target string) error {
	address, err := url.Parse(target)
	if strings.TrimSpace(target) == "" || isAddress(target) && (err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https") {
		return errors.New("--notify takes a command, or an http or https address")
	}
	return nil
}

// notify sends a report to an address or a command. Its error leaves out the address, which may hold a secret.
func notify(ctx context.Context, target, folder string, report Report) error {
	ctx, cancel := context.WithTimeout(ctx, notifyTimeout)
	defer cancel()
	if !isAddress(target) {
		return notifyCommand(ctx, target, folder, report)
	}
	err := post(ctx, target, report)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	if err != nil {
		return fmt.Errorf("the --notify address was not reached: %w", err)
	}
	return nil
}

func post(ctx context.Context, address string, report Report) error {
	// Chat webhooks show "text", and would ring everyone for a page's <!channel> or @all.
	text := strings.NewReplacer("<", "‹", "@", "＠").Replace(report.String())
	body, err := json.Marshal(struct {
		Report
		Chat string `json:"text"`
	}{report, text})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	// Following a redirect would turn the POST into a GET, and lose the report in silence.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("it answered %d", response.StatusCode)
	}
	return nil
}

// notifyCommand gives a page's words to the command on its standard input alone, so that no shell reads them.
func notifyCommand(ctx context.Context, line, folder string, report Report) error {
	command := shell(ctx, line)
	if info, err := os.Stat(folder); err == nil && info.IsDir() {
		command.Dir = folder
	}
	// mail(1) runs a line that starts with a tilde.
	command.Stdin = strings.NewReader(strings.ReplaceAll(report.String(), "\n~", "\n ~") + "\n")
	command.Env = append(os.Environ(),
		"YOKE_SCHEDULE="+report.Name, "YOKE_OUTCOME="+string(report.Outcome), "YOKE_RUN="+strconv.FormatInt(report.Run, 10))
	command.WaitDelay = time.Second
	if output, err := command.CombinedOutput(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return fmt.Errorf("the --notify command failed: %s", safetext.Clip(safetext.Line(err.Error()+" "+string(output)), 200))
	}
	return nil
}

// Desktop shows a report's heading as a desktop notice, where there is a program for that.
func Desktop(ctx context.Context, report Report) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	for _, command := range [][]string{
		{"notify-send", "--", "yoke"},
		{"osascript", "-e", "on run argv", "-e", `display notification (item 1 of argv) with title "yoke"`, "-e", "end run", "--"},
	} {
		if exec.CommandContext(ctx, command[0], append(command[1:], report.Heading())...).Run() == nil {
			return
		}
	}
}
