package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"yoke/internal/paths"
	"yoke/internal/safetext"
	"yoke/internal/schedule"
	"yoke/internal/service"
	"yoke/llm"
)

const (
	serviceStartLimit = 30 * time.Second
	serviceCheckLimit = 5 * time.Minute // A local model may have to load.
)

func serviceCommand(f *flags) *cobra.Command {
	var listen string
	var dryRun bool
	install := &cobra.Command{
		Use: "install", Short: "Have the system start `yoke serve`, and check that the models answer there", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if f.yes || len(f.allow)+len(f.trust) > 0 {
				return usageErrorf("a service takes no --yes, --allow or --trust; give --allow and --trust to each schedule")
			}
			s, err := f.service(listen)
			if err != nil {
				return err
			}
			if dryRun {
				_, err := cmd.OutOrStdout().Write(s.Content)
				return err
			}
			return installService(cmd, s)
		},
	}
	install.Flags().StringVar(&listen, "listen", "", "pass this `ADDRESS` to yoke serve")
	install.Flags().BoolVar(&dryRun, "print", false, "print the service's definition, and install nothing")
	cmd := &cobra.Command{Use: "service", Short: "Keep schedules and watches running without a terminal"}
	cmd.AddCommand(install, &cobra.Command{
		Use: "remove", Aliases: []string{"uninstall"}, Short: "Stop the service and remove it", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := f.service("")
			if err != nil {
				return err
			}
			return s.Remove(cmd.Context())
		},
	})
	return cmd
}

func (f *flags) service(listen string) (service.Service, error) {
	self, selfErr := os.Executable()
	account, accountErr := user.Current()
	home, homeErr := os.UserHomeDir()
	if err := errors.Join(selfErr, accountErr, homeErr); err != nil {
		return service.Service{}, err
	}
	p := service.Program{
		Args: []string{self, "serve", "--profile", f.profile}, System: runtime.GOOS,
		UserID: account.Uid, UserName: account.Username, Home: home, Folder: paths.Config(),
	}
	for _, flag := range [][2]string{{"--listen", listen}, {"--attach", f.attach}, {"--provider", f.provider}, {"--model", f.model}, {"--base-url", f.baseURL}} {
		if flag[1] != "" {
			p.Args = append(p.Args, flag[:]...)
		}
	}
	if f.context != 0 {
		p.Args = append(p.Args, "--context", fmt.Sprint(f.context))
	}
	if f.headless {
		p.Args = append(p.Args, "--headless")
	}
	// Keys stay out: other accounts can read a service's environment.
	for _, name := range []string{"HOME", "PATH", "TZ", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "YOKE_CHROME", "OLLAMA_HOST"} {
		if value := os.Getenv(name); value != "" {
			p.Env = append(p.Env, name+"="+value)
		}
	}
	if os.Getenv("YOKE_HOME") != "" {
		p.Env = append(p.Env, "YOKE_HOME="+paths.Config())
	}
	return service.Define(p)
}

// The installer leaves a request, and the `yoke serve` that starts next answers it.
func serviceCheckFiles() (request, answer string) {
	return filepath.Join(paths.Run(), "service-check"), filepath.Join(paths.Run(), "service-check.json")
}

type modelCheck struct {
	Model   string `json:"model"`
	Problem string `json:"problem,omitempty"`
}

func installService(cmd *cobra.Command, s service.Service) error {
	request, answer := serviceCheckFiles()
	_ = os.Remove(answer) // There is seldom one.
	if err := paths.WritePrivate(request, nil); err != nil {
		return err
	}
	defer os.Remove(request)
	defer os.Remove(answer)
	warnings, err := s.Install(cmd.Context())
	if err != nil {
		return fmt.Errorf("%w. If this system has no service manager, keep `yoke serve` running some other way", err)
	}
	cmd.PrintErrf("Installed %s. Its log: %s\n", s.File, s.Log)
	for _, warning := range warnings {
		cmd.PrintErrln(warning)
	}
	if !awaitFile(cmd.Context(), request, false, serviceStartLimit) {
		return fmt.Errorf("the service has not started; is another `yoke serve` using its port? See %s", s.Log)
	}
	cmd.PrintErrln("It is running. Checking the models from there…")
	var checks []modelCheck
	awaitFile(cmd.Context(), answer, true, serviceCheckLimit+serviceStartLimit)
	if content, err := os.ReadFile(answer); err != nil || json.Unmarshal(content, &checks) != nil {
		return fmt.Errorf("the service did not finish its check; see %s", s.Log)
	}
	for _, check := range checks {
		if check.Problem == "" {
			fmt.Fprintln(cmd.OutOrStdout(), safetext.Line(check.Model+" answers."))
			continue
		}
		fmt.Fprintln(cmd.OutOrStdout(), safetext.Line(check.Model+" fails: "+check.Problem))
		err = errors.New("the service is running, but its tasks will fail. It does not see this shell's variables, " +
			"so store any key with `yoke providers key PROVIDER`; then run `yoke service install` again")
	}
	return err
}

func awaitFile(ctx context.Context, name string, exists bool, limit time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for tick := time.Tick(50 * time.Millisecond); ; {
		if _, err := os.Stat(name); (err == nil) == exists {
			return true
		}
		select {
		case <-ctx.Done():
			return false
		case <-tick:
		}
	}
}

// answerServiceCheck asks one token of the default model and of each job's, if an installer is waiting.
func (f *flags) answerServiceCheck(ctx context.Context, book schedule.Book) error {
	request, answer := serviceCheckFiles()
	if os.Remove(request) != nil {
		return nil
	}
	jobs, _, err := book.List(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, serviceCheckLimit)
	defer cancel()
	jobs = slices.DeleteFunc(jobs, func(job schedule.Job) bool { return job.Workflow != "" || job.Due.IsZero() })
	var checks []modelCheck
	checked := map[llm.Choice]bool{}
	for _, job := range append(jobs, schedule.Job{}) {
		check := modelCheck{Model: "The model of " + job.Name}
		if job.Name == "" {
			check.Model = "The default model"
		}
		if checked[job.Model] || job.Name == "" && len(jobs) > 0 {
			continue
		}
		checked[job.Model] = true
		model, err := f.forJob(job).openModel(ctx)
		if err == nil {
			_, err = model.Chat(ctx, llm.Request{Messages: []llm.Message{{Role: llm.User, Text: "Hello"}}, MaxTokens: 1}, nil)
		}
		// One token is too few for most replies, and that is no fault.
		if failure, ok := errors.AsType[*llm.Error](err); err != nil && (!ok || failure.Kind != llm.TooLong && failure.Kind != llm.Empty) {
			check.Problem = err.Error()
		}
		checks = append(checks, check)
	}
	content, err := json.Marshal(checks)
	if err != nil {
		return err
	}
	return paths.WritePrivate(answer, content)
}
