package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/chromedp/cdproto/cdp"
	"github.com/spf13/cobra"

	"yoke/internal/port"
	"yoke/internal/safetext"
	"yoke/launcher"
)

// browserStatus is what `yoke status` knows. Clients leaves out the command itself.
type browserStatus struct {
	Running bool   `json:"running"`
	Profile string `json:"profile,omitempty"`
	*port.Status
	Tabs      []port.Tab `json:"tabs,omitempty"`
	Questions int        `json:"questions,omitempty"`
	Logins    []string   `json:"logins"` // the sites that it may be signed in to
}

func statusCommand(f *flags) *cobra.Command {
	return &cobra.Command{
		Use:   "status",
		Short: "Say whether the browser is running, and who is using it",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			status, err := f.status(cmd.Context())
			if err == nil {
				status.Logins, err = f.logins(cmd.Context())
			}
			if err != nil {
				return err
			}
			if f.json {
				return printJSON(cmd.OutOrStdout(), status)
			}
			return status.print(cmd.OutOrStdout())
		},
	}
}

func (f *flags) status(ctx context.Context) (status browserStatus, err error) {
	if f.attach == "" {
		status.Profile = f.profile
	}
	conn, err := launcher.Join(ctx, f.browser())
	if errors.Is(err, launcher.ErrNotRunning) {
		return status, nil
	}
	if err != nil {
		return status, err
	}
	defer conn.Close()
	keeper, keeperErr := port.Call(ctx, conn.Browser(), port.GetStatus, cdp.Empty{})
	tabs, tabsErr := port.Call(ctx, conn.Browser(), port.GetTabs, cdp.Empty{})
	questions, questionsErr := port.Call(ctx, conn.Browser(), port.GetQuestions, cdp.Empty{})
	keeper.Clients--
	status.Running, status.Status, status.Tabs, status.Questions = true, &keeper, tabs.Tabs, len(questions.Questions)
	return status, cmp.Or(keeperErr, tabsErr, questionsErr)
}

func (s browserStatus) print(w io.Writer) error {
	if !s.Running {
		_, err := fmt.Fprintln(w, notRunning(s.Profile))
		if s.Profile != "" && err == nil {
			_, err = fmt.Fprintln(w, "Logins:", describeLogins(s.Logins))
		}
		return err
	}
	window := "with a window"
	if s.Headless {
		window = "headless"
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "Browser\t%s, %s\n", s.Browser, window)
	if s.Attached != "" {
		fmt.Fprintf(table, "Attached to\t%s\n", s.Attached)
	} else {
		fmt.Fprintf(table, "Profile\t%s\n", s.Profile)
	}
	fmt.Fprintf(table, "Logins\t%s\n", describeLogins(s.Logins))
	fmt.Fprintf(table, "Debug port\t127.0.0.1:%d (keeper process %d)\n", s.DebugPort, s.PID)
	fmt.Fprintf(table, "Clients\t%d\nTabs\t%d\n", s.Clients, len(s.Tabs))
	for _, tab := range s.Tabs {
		if tab.Driver != "" {
			fmt.Fprintf(table, "Driving %s\t%s\n", tab.ID, safetext.Line(tab.Driver))
		} else if tab.Owner != "" {
			fmt.Fprintf(table, "Owning %s\t%s\n", tab.ID, safetext.Line(tab.Owner))
		}
	}
	if s.Questions > 0 {
		fmt.Fprintf(table, "Approvals\t%d waiting; see `yoke approve`\n", s.Questions)
	}
	return table.Flush()
}

// notRunning describes a profile's browser, or with no profile an attached one.
func notRunning(profile string) string {
	if profile == "" {
		return "yoke is not attached to that browser."
	}
	return fmt.Sprintf("yoke's browser is not running (profile %s).", profile)
}

func quitCommand(f *flags) *cobra.Command {
	return &cobra.Command{
		Use:   "quit",
		Short: "Close yoke's browser, or let go of an attached one",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			err := launcher.Quit(cmd.Context(), f.browser())
			if err != nil && !errors.Is(err, launcher.ErrNotRunning) {
				return err
			}
			if f.json {
				return printJSON(cmd.OutOrStdout(), map[string]bool{"was_running": err == nil})
			}
			outcome, profile := "Closed yoke's browser.", f.profile
			if f.attach != "" {
				outcome, profile = "Let go of the attached browser, which is still open.", ""
			}
			if err != nil {
				outcome = notRunning(profile)
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), outcome)
			return err
		},
	}
}
