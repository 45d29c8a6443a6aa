package cli

import (
	"context"
	"fmt"
	"io"

	"yoke/agent"
	"yoke/agent/gate"
	"yoke/internal/config"
	"yoke/internal/mcp"
	"yoke/internal/models"
	"yoke/internal/store"
	"yoke/llm"
)

// app is what the agents of one command share.
type app struct {
	flags    *flags
	settings config.Config
	library  *models.Library
	remotes  []*mcp.Remote
	store    *store.Store // nil if it cannot be opened,
	storeErr error        // for this reason
}

// openApp reads the settings and opens the store. A store that is out of order
// is reported to notices, and stops nothing.
func (f *flags) openApp(ctx context.Context, notices io.Writer) (*app, error) {
	settings, err := f.config()
	if err != nil {
		return nil, err
	}
	library, err := f.library()
	if err != nil {
		return nil, err
	}
	app := &app{flags: f, settings: settings, library: library, remotes: remotes(settings)}
	if app.store, app.storeErr = f.openStore(ctx, settings); app.storeErr != nil {
		fmt.Fprintln(notices, "Nothing will be saved:", app.storeErr)
	}
	return app, nil
}

func (app *app) Close() {
	for _, remote := range app.remotes {
		remote.Close()
	}
	if app.store != nil {
		_ = app.store.Close() // Each write was complete when it returned.
	}
}

// agentOptions is what the flags and the settings say about an agent. It has
// nobody to ask and nobody to tell until the caller adds them.
func (app *app) agentOptions(mode gate.Mode, driver string) (agent.Options, error) {
	gateOptions, err := app.flags.gateOptions(mode, app.settings)
	return app.flags.lendSkills(agent.Options{
		Model:    app.actingModel,
		ModelFor: app.library.ForJob,
		Extra:    app.remoteTools(),
		Gate:     gateOptions,
		Browser:  app.flags.sessionOptions(app.settings, nil, driver),
		Store:    app.store,
		MaxSteps: app.settings.Agent.MaxSteps,
		ToolList: app.settings.Agent.ToolList,
		Budget:   llm.Budget(app.settings.SpendingCap),
	}), err
}

// actingModel opens the model that the flags name, or else the one that the settings give to acting.
func (app *app) actingModel(ctx context.Context) (llm.Model, error) {
	if app.flags.model == "" && app.flags.provider == "" {
		if model, err := app.library.ForJob(llm.Acting); model != nil || err != nil {
			return model, err
		}
	}
	return app.library.Default(ctx)
}
