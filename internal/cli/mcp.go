package cli

import (
	"context"
	"slices"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"yoke/agent"
	"yoke/agent/gate"
	"yoke/internal/lend"
	"yoke/internal/mcp"
	"yoke/launcher"
)

func mcpCommand(f *flags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the browser tools and whole tasks over MCP, on standard input and output",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options, err := f.lendOptions(cmd, "yoke mcp")
			if err != nil {
				return err
			}
			agents := &taskAgents{flags: f, cmd: cmd}
			defer agents.close()
			server := mcp.NewServer(f.mcpOptions(options, agents))
			defer server.Close()
			return server.Run(cmd.Context(), &sdk.StdioTransport{})
		},
	}
	addLendFlags(cmd, gate.Act)
	cmd.AddCommand(remoteCommands(f)...)
	return cmd
}

func (f *flags) mcpOptions(options lend.Options, agents *taskAgents) mcp.Options {
	profiles, _ := launcher.Profiles() // If they cannot be listed, none can be chosen.
	others := slices.ContainsFunc(profiles, func(profile launcher.Profile) bool { return profile.Name != f.profile })
	return mcp.Options{Version: buildVersion(), Lend: options, Agents: agents.options, Diagnose: f.diagnose, ManyProfiles: others && f.attach == ""}
}

// taskAgents opens the store and the models at the first task, since browser tools need neither.
type taskAgents struct {
	flags *flags
	cmd   *cobra.Command

	mu  sync.Mutex
	app *app
}

func (t *taskAgents) options(ctx context.Context) (agent.Options, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.app == nil {
		app, err := t.flags.openApp(ctx, t.cmd.ErrOrStderr())
		if err != nil {
			return agent.Options{}, err
		}
		t.app = app
	}
	return t.app.agentOptions(gate.Act, "")
}

func (t *taskAgents) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.app != nil {
		t.app.Close()
	}
}

// connectionReport says what a client can reach. It holds nothing of any page.
type connectionReport struct {
	Version      string          `json:"version"`
	Browser      string          `json:"browser,omitempty"`
	Running      bool            `json:"running"` // if not, the first call starts it
	Headless     bool            `json:"headless,omitempty"`
	Tabs         int             `json:"tabs"`
	Approvals    int             `json:"approvals"` // waiting for the person
	BrowserError string          `json:"browser_error,omitempty"`
	Profiles     []profileReport `json:"profiles"`
	Model        string          `json:"model,omitempty"`
	ModelError   string          `json:"model_error,omitempty"` // only whole tasks need one
}

// diagnose starts nothing. With models, it also asks the model's server.
func (f *flags) diagnose(ctx context.Context, models bool) any {
	report := connectionReport{Version: buildVersion()}
	status, err := f.status(ctx)
	if report.Running, report.Tabs, report.Approvals = status.Running, len(status.Tabs), status.Questions; status.Running {
		report.Browser, report.Headless = status.Browser, status.Headless
	}
	if err == nil {
		report.Profiles, err = profileReports(ctx)
	}
	for i := range report.Profiles { // Which sites they are is the person's business.
		report.Profiles[i].Logins, report.Profiles[i].Dir = nil, ""
	}
	if err != nil {
		report.BrowserError = err.Error()
	}
	if !models {
		return report
	}
	model, err := f.openModel(ctx)
	if err == nil {
		info, failure := model.Info(ctx)
		report.Model, err = info.Provider+"/"+info.Model, failure
	}
	if err != nil {
		report.Model, report.ModelError = "", err.Error()
	}
	return report
}
