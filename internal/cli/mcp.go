package cli

import (
	"github.com/adrg/xdg"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"yoke/agent/gate"
	"yoke/agent/tools"
	"yoke/internal/config"
	"yoke/internal/mcp"
)

// sessionOptions is what the flags and the settings say about driving the browser.
func (f *flags) sessionOptions(settings config.Config, g *gate.Gate, driver string) tools.Options {
	return tools.Options{
		Connect: f.connect, Gate: g, Driver: driver,
		Timeout: settings.Agent.ActionTimeout.Duration(), SearchURL: settings.Agent.SearchURL, Downloads: xdg.UserDirs.Download,
	}
}

func mcpCommand(f *flags) *cobra.Command {
	var modeName string
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the browser tools over MCP, on standard input and output",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			mode, err := gate.ParseMode(modeName)
			if err != nil {
				return usageErrorf("%v", err)
			}
			settings, err := f.config()
			if err != nil {
				return err
			}
			options, err := f.gateOptions(mode, settings)
			if err != nil {
				return err
			}
			elicitor := mcp.NewElicitor(f.asker(cmd))
			options.Outside, options.Asker = true, elicitor
			session := tools.NewSession(f.sessionOptions(settings, gate.New(options), "yoke mcp"))
			defer session.Close()
			return mcp.NewServer(buildVersion(), mode, session, elicitor).Run(cmd.Context(), &sdk.StdioTransport{})
		},
	}
	cmd.Flags().StringVar(&modeName, "mode", string(gate.Act), "which tools to offer: ask, act or dev")
	addWaitApproval(cmd)
	return cmd
}
