package setup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"

	"yoke/internal/paths"
	"yoke/llm"
)

const (
	installTimeout = time.Hour
	releases       = "https://ollama.com/download/"
)

// installer is one way to get Ollama that needs no administrator.
type installer struct {
	from, size string
	run        func(ctx context.Context, report func(llm.Progress)) error
}

func (o *Ollama) prefix() string { return filepath.Join(o.dir, "program") }

// program finds the ollama executable, or returns "".
func (o *Ollama) program() string {
	candidates := []string{"ollama", filepath.Join(o.prefix(), "bin", "ollama"), filepath.Join(o.prefix(), "ollama")}
	if runtime.GOOS == "windows" { // a new install is not yet on this process's PATH
		candidates = append(candidates, filepath.Join(os.Getenv("LOCALAPPDATA"), "Programs", "Ollama", "ollama"))
	}
	for _, candidate := range candidates {
		if found, err := exec.LookPath(candidate); err == nil {
			return found
		}
	}
	return ""
}

// installers lists the ways that this machine has, best first. The makers' own
// builds come before conda-forge's, since they support more graphics cards.
func (o *Ollama) installers() []installer {
	var ways []installer
	with := func(from, size, program string, args ...string) {
		if _, err := exec.LookPath(program); err == nil {
			ways = append(ways, installer{from, size, func(ctx context.Context, _ func(llm.Progress)) error {
				return run(exec.CommandContext(ctx, program, args...))
			}})
		}
	}
	download := func(size, archive string) {
		ways = append(ways, installer{"ollama.com", size, func(ctx context.Context, report func(llm.Progress)) error {
			return o.unpack(ctx, releases+archive, report)
		}})
	}
	switch runtime.GOOS {
	case "darwin":
		with("Homebrew", "50 MB", "brew", "install", "ollama")
		download("150 MB", "ollama-darwin.tgz")
	case "windows":
		with("winget", "2 GB", "winget", "install", "--exact", "--id", "Ollama.Ollama", "--silent", "--accept-source-agreements")
	case "linux":
		download("2 GB", "ollama-linux-"+runtime.GOARCH+".tar.zst")
	}
	for _, conda := range []string{"micromamba", "mamba", "conda"} {
		with("conda-forge", "1 GB at most", conda, "create", "--yes", "--prefix", o.prefix(), "--override-channels", "--channel", "conda-forge", "ollama")
	}
	return ways
}

func (o *Ollama) install(ctx context.Context, report func(llm.Progress)) error {
	ctx, cancel := context.WithTimeout(ctx, installTimeout)
	defer cancel()
	failures := []error{errors.New("cannot install Ollama; get it from " + releases + " and run `yoke models setup` again")}
	for _, way := range o.installers() {
		report(llm.Progress{Step: fmt.Sprintf("Installing Ollama from %s (about %s)", way.from, way.size)})
		err := way.run(ctx, report)
		if err == nil {
			return nil
		}
		// Half an install would pass for a whole one next time.
		if err := errors.Join(ctx.Err(), os.RemoveAll(o.prefix())); err != nil {
			return err
		}
		failures = append(failures, fmt.Errorf("  %s: %w", way.from, err))
	}
	return errors.Join(failures...)
}

// unpack downloads a release into the prefix.
func (o *Ollama) unpack(ctx context.Context, address string, report func(llm.Progress)) error {
	response, err := fetch(ctx, address, "")
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if err := paths.MakePrivate(o.prefix()); err != nil {
		return err
	}
	tar := exec.CommandContext(ctx, "tar", "-x", "-f", "-", "-C", o.prefix())
	tar.Stdin = &meter{response.Body, &llm.Progress{Step: "Downloading Ollama", Total: max(0, response.ContentLength)}, report}
	if !strings.HasSuffix(address, ".zst") {
		tar.Args = append(tar.Args, "--gzip")
		return run(tar)
	}
	expanded, err := zstd.NewReader(tar.Stdin) // tar would need the zstd program, which many machines lack
	if err != nil {
		return err
	}
	defer expanded.Close()
	tar.Stdin = expanded
	return run(tar)
}

// run runs a command, and on failure quotes the last line that it wrote.
func run(command *exec.Cmd) error {
	command.WaitDelay = time.Second
	output, err := command.CombinedOutput()
	if err != nil {
		text := strings.TrimSpace(string(output))
		return fmt.Errorf("%w: %s", err, text[strings.LastIndexByte(text, '\n')+1:])
	}
	return nil
}
