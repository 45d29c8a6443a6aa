package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"yoke/agent/gate"
	"yoke/internal/http"
	"yoke/internal/mcp"
	"yoke/internal/paths"
)

func serveCommand(f *flags) *cobra.Command {
	var address string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve commands, tasks and MCP over HTTP, and run the schedules",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return f.serve(cmd, address) },
	}
	cmd.Flags().StringVar(&address, "listen", "127.0.0.1:7717", "listen on this loopback `ADDRESS`; port 0 picks a free one")
	addLendFlags(cmd, gate.Dev)
	cmd.AddCommand(&cobra.Command{
		Use:   "token",
		Short: "Print the token that requests must carry",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			token, _, err := serverToken()
			if err != nil {
				return err
			}
			if f.json {
				return printJSON(cmd.OutOrStdout(), map[string]string{"token": token})
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), token)
			return err
		},
	})
	return cmd
}

func (f *flags) serve(cmd *cobra.Command, address string) error {
	options, err := f.lendOptions(cmd, "yoke serve")
	if err != nil {
		return err
	}
	listener, err := http.Listen(address)
	if errors.Is(err, http.ErrNotLoopback) {
		return exitError{exitUsage, err}
	} else if err != nil {
		return err
	}
	defer listener.Close()
	token, source, err := serverToken()
	if err != nil {
		return err
	}
	url := "http://" + listener.Addr().String()
	options.Gate.Forbidden = append(options.Gate.Forbidden, url)

	agents := &taskAgents{flags: f, cmd: cmd}
	defer agents.close()
	forModels := options
	if !cmd.Flags().Changed("mode") { // As in yoke mcp: a model pays for each tool that it is offered.
		forModels.Gate.Mode = gate.Act
	}
	overMCP := mcp.NewHandler(f.mcpOptions(forModels, agents))
	defer overMCP.Close()

	ctx, stop := context.WithCancel(cmd.Context())
	var scheduling sync.WaitGroup
	defer scheduling.Wait()
	defer stop()
	scheduling.Go(func() {
		if err := f.runScheduler(ctx, cmd.ErrOrStderr()); err != nil && ctx.Err() == nil {
			fmt.Fprintln(cmd.ErrOrStderr(), "Schedules will not run:", err)
		}
	})
	if f.json {
		err = printJSON(cmd.OutOrStdout(), map[string]string{"url": url, "token_from": source})
	} else {
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "Listening on %s with the token in %s\n", url, source)
	}
	if err != nil {
		return err
	}
	return http.Serve(ctx, listener, http.Options{
		Token: token, Lend: options, Agents: agents.options, MCP: overMCP,
		Status: func(ctx context.Context) any { return f.diagnose(ctx, false) },
	})
}

// serverToken returns YOKE_TOKEN, or else one that is made once and kept, and says which.
func serverToken() (token, source string, err error) {
	if token = strings.TrimSpace(os.Getenv("YOKE_TOKEN")); token != "" {
		return token, "YOKE_TOKEN", nil
	}
	file := filepath.Join(paths.Data(), "token")
	if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
		// A link fails if another process got there first, so that both read the same token.
		draft := file + "." + rand.Text()
		if err := paths.WritePrivate(draft, []byte(rand.Text()+"\n")); err != nil {
			return "", file, fmt.Errorf("saving a token: %w", err)
		}
		_, _ = os.Link(draft, file), os.Remove(draft) // The read below reports a failure.
	}
	content, err := os.ReadFile(file)
	if token = strings.TrimSpace(string(content)); err == nil && token == "" {
		err = fmt.Errorf("%s is empty; delete it, and a new token is made", file)
	}
	return token, file, err
}
