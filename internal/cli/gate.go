package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/adrg/xdg"
	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"yoke/agent/gate"
	"yoke/internal/approval"
	"yoke/internal/config"
	"yoke/internal/paths"
	"yoke/internal/port"
	"yoke/launcher"
)

func standingGrants() *gate.Grants {
	return gate.OpenGrants(filepath.Join(paths.Config(), "grants.json"))
}

// gateOptions gives a gate the flags, the settings' lists and the standing grants, but no Asker.
func (f *flags) gateOptions(mode gate.Mode, settings config.Config) (gate.Options, error) {
	options := gate.Options{
		Mode:          mode,
		Yes:           f.yes,
		Grants:        standingGrants(),
		Forbidden:     f.ownServers(settings),
		OwnFolders:    []string{paths.Config(), paths.Data()},
		UploadFolders: []string{xdg.UserDirs.Download},
	}
	if folder, err := os.Getwd(); err == nil {
		options.UploadFolders = append(options.UploadFolders, folder)
	}
	for _, list := range []struct {
		source string
		sites  []string
		into   *[]gate.Pattern
	}{
		{"--allow", f.allow, &options.Allow},
		{"--trust", f.trust, &options.Trust},
		{configFile() + ": sites.allow", settings.Sites.Allow, &options.Scope},
		{configFile() + ": sites.trust", settings.Sites.Trust, &options.Trust},
		{configFile() + ": sites.block", settings.Sites.Block, &options.Block},
	} {
		patterns, err := gate.ParsePatterns(list.sites)
		if err != nil {
			return options, usageErrorf("%s: %w", list.source, err)
		}
		*list.into = slices.Concat(*list.into, patterns)
	}
	_, err := options.Grants.List()
	return options, err
}

// ownServers lists the model servers and the attached debug port.
func (f *flags) ownServers(settings config.Config) []string {
	const ollama = "127.0.0.1:11434"
	servers := []string{ollama, os.Getenv("OLLAMA_HOST"), f.attach, f.baseURL, settings.BaseURL}
	for _, role := range settings.Roles {
		servers = append(servers, role.BaseURL)
	}
	for _, provider := range settings.Providers {
		servers = append(servers, provider.BaseURL)
	}
	return servers
}

const waitApproval = "wait-approval"

// addWaitApproval is for commands that use asker.
func addWaitApproval(cmd *cobra.Command) {
	cmd.Flags().Duration(waitApproval, 0, "with nobody to ask, wait this `LONG` for yoke approve")
	cmd.Flags().Lookup(waitApproval).NoOptDefVal = "10m"
}

// asker reaches a person for a command without a screen: at its terminal if it
// has one, and through the keeper.
func (f *flags) asker(cmd *cobra.Command) gate.Asker {
	wait, _ := cmd.Flags().GetDuration(waitApproval) // A command without the flag does not wait.
	board := approval.Board{
		Join:    func(ctx context.Context) (*port.Conn, error) { return launcher.Join(ctx, f.browser()) },
		From:    cmd.CommandPath(),
		Wait:    wait,
		Notices: cmd.ErrOrStderr(),
	}
	if !atTerminal() {
		return board
	}
	const asLongAsThePrompt = 1 << 62
	board.Wait, board.Notices = asLongAsThePrompt, io.Discard
	return approval.Either(gate.AskerFunc(askAtTerminal), board)
}

func atTerminal() bool { return term.IsTerminal(os.Stdin.Fd()) && term.IsTerminal(os.Stderr.Fd()) }

func askAtTerminal(ctx context.Context, card gate.Card) (gate.Answer, error) {
	answer, err := approval.Terminal{In: os.Stdin, Out: os.Stderr}.Ask(ctx, card)
	if errors.Is(err, approval.ErrInterrupted) {
		// The prompt took ctrl+c as a key; it must still stop the command.
		if self, _ := os.FindProcess(os.Getpid()); self.Signal(os.Interrupt) == nil {
			<-ctx.Done()
		}
		return gate.Deny, fmt.Errorf("the prompt was %w", err)
	}
	return answer, err
}
