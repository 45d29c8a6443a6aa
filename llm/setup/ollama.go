// Package setup gets a local model running: it installs and starts Ollama, and
// pulls or imports a model.
package setup

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/ollama/ollama/api"

	"yoke/internal/paths"
	"yoke/llm"
	"yoke/llm/wire"
)

const (
	heartbeatTimeout = 5 * time.Second
	startTimeout     = time.Minute
	// Ollama says nothing while it takes in or converts gigabytes of weights.
	longestSilence = 2 * time.Hour
)

// Ollama is one Ollama server, running or not.
type Ollama struct {
	endpoint wire.Endpoint
	base     *url.URL
	client   *api.Client
	dir      string
	started  *os.Process // by Start
}

// New returns the Ollama at endpoint. Its log goes in dir, and so does the
// program if yoke has to install it.
func New(endpoint wire.Endpoint, dir string) (*Ollama, error) {
	base, err := url.Parse(endpoint.BaseURL)
	if err != nil {
		return nil, err
	}
	endpoint.Stall = longestSilence
	return &Ollama{endpoint: endpoint, base: base, client: api.NewClient(base, endpoint.Client()), dir: dir}, nil
}

func (o *Ollama) heartbeat(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, heartbeatTimeout)
	defer cancel()
	_, err := o.client.Version(ctx)
	return err
}

// Ensure installs Ollama if it is missing, and starts it if it is stopped.
func (o *Ollama) Ensure(ctx context.Context, report func(llm.Progress)) error {
	if o.heartbeat(ctx) == nil {
		return nil
	}
	if o.endpoint.Local && o.program() == "" {
		if err := o.install(ctx, report); err != nil {
			return err
		}
	}
	report(llm.Progress{Step: "Starting Ollama"})
	return o.Start(ctx)
}

// Start runs the server, unless it is running, and waits until it answers. The
// server outlives yoke, so that the model stays loaded between runs.
func (o *Ollama) Start(ctx context.Context) error {
	down := o.heartbeat(ctx)
	if down == nil {
		return nil
	}
	program := o.program()
	if program == "" || !o.endpoint.Local {
		return o.endpoint.Explain(down)
	}
	if err := paths.MakePrivate(o.dir); err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(o.dir, "serve.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	server := exec.CommandContext(context.WithoutCancel(ctx), program, "serve")
	server.Env = append(os.Environ(), "OLLAMA_HOST="+o.base.Host)
	server.Dir, server.Stdout, server.Stderr, server.SysProcAttr = o.dir, log, log, detached()
	if err := server.Start(); err != nil {
		return fmt.Errorf("cannot start Ollama: %w", err)
	}
	o.started = server.Process
	exited := make(chan error, 1)
	go func() { exited <- server.Wait() }()

	deadline := time.After(startTimeout)
	for o.heartbeat(ctx) != nil {
		select {
		case <-time.After(100 * time.Millisecond):
		case <-exited:
			if o.heartbeat(ctx) != nil { // else another yoke started it first
				return fmt.Errorf("`ollama serve` stopped as soon as it started; %s says why", log.Name())
			}
		case <-deadline:
			o.Stop()
			return fmt.Errorf("`ollama serve` did not answer within %s; see %s", startTimeout, log.Name())
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// Stop ends the server, if Start ran it.
func (o *Ollama) Stop() {
	// An interrupt lets it unload its models, but Windows has none.
	if o.started != nil && o.started.Signal(os.Interrupt) != nil {
		_ = o.started.Kill() // it may have ended already
	}
}
