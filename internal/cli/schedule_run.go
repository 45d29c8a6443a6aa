package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/adrg/xdg"

	"yoke/agent"
	"yoke/agent/event"
	"yoke/agent/gate"
	"yoke/internal/paths"
	"yoke/internal/port"
	"yoke/internal/safetext"
	"yoke/internal/schedule"
	"yoke/internal/store"
	"yoke/launcher"
	"yoke/llm"
)

// scheduler is silent until its Told and Failed are replaced.
func (f *flags) scheduler(s *store.Store) *schedule.Scheduler {
	return &schedule.Scheduler{
		Book:    schedule.Book{Store: s, Locks: filepath.Join(paths.Run(), "schedules"), Now: time.Now},
		Perform: f.performJob(nil),
		Told:    func(schedule.Report) {},
		Failed:  func(error) {},
	}
}

// runScheduler runs schedules and watches as they fall due. It returns once ctx has ended and its runs have stopped.
func (f *flags) runScheduler(ctx context.Context, log io.Writer) error {
	settings, err := f.config()
	if err != nil {
		return err
	}
	s, err := f.openStore(ctx, settings)
	if err != nil {
		return err
	}
	defer s.Close()
	var logging sync.Mutex
	say := func(text string) {
		logging.Lock()
		defer logging.Unlock()
		fmt.Fprintln(log, time.Now().Format(time.DateTime), safetext.Clip(safetext.Line(text), 300))
	}
	scheduler := f.scheduler(s)
	scheduler.Failed = func(err error) { say(err.Error()) }
	scheduler.Told = func(report schedule.Report) {
		if say(report.String()); report.Outcome != schedule.Watching {
			schedule.Desktop(ctx, report)
		}
	}
	var checking sync.WaitGroup
	defer checking.Wait()
	checking.Go(func() {
		if err := f.answerServiceCheck(ctx, scheduler.Book); err != nil {
			scheduler.Failed(err)
		}
	})
	return scheduler.Serve(ctx)
}

// setting is what a job keeps of these flags, with the model that they and the settings come to.
func (f *flags) setting() (schedule.Setting, error) {
	settings, err := f.config()
	if err != nil {
		return schedule.Setting{}, err
	}
	library, err := f.library()
	if err != nil {
		return schedule.Setting{}, err
	}
	setting := schedule.Setting{
		Profile: f.profile, Attach: f.attach, Headless: f.headless, Model: library.Current(), Context: f.context, Allow: f.allow, Trust: f.trust,
	}
	if _, hasRole := settings.Roles[string(llm.Acting)]; hasRole && f.provider == "" && f.model == "" {
		setting.Model = llm.Choice{} // Naming the default would override the role.
	}
	setting.Folder, _ = os.Getwd() // Without one, only downloads can be uploaded.
	_, err = f.gateOptions(gate.Act, settings)
	return setting, err
}

// forJob returns the flags that a job runs with. Of this process's, only a model stands in for a missing one.
func (f *flags) forJob(job schedule.Job) *flags {
	own := &flags{
		profile: cmp.Or(job.Profile, f.profile), attach: job.Attach, headless: job.Headless || f.headless,
		provider: job.Model.Provider, model: job.Model.Model, baseURL: job.Model.BaseURL, context: job.Context,
		allow: job.Allow, trust: job.Trust,
	}
	if job.Model == (llm.Choice{}) {
		own.provider, own.model, own.baseURL, own.context = f.provider, f.model, f.baseURL, cmp.Or(job.Context, f.context)
	}
	return own
}

func (f *flags) checkJob(ctx context.Context, job schedule.Job) error {
	if job.Workflow == "" {
		return nil
	}
	return f.checkWorkflow(ctx, job.Workflow, job.Values)
}

// performJob reads the settings anew for each run. emit may be nil.
func (f *flags) performJob(emit func(event.Event)) schedule.Perform {
	return func(ctx context.Context, job schedule.Job, save func(func(*schedule.Job)) error) schedule.Report {
		app, err := f.forJob(job).openApp(ctx, io.Discard)
		if err != nil {
			return schedule.Failure(err)
		}
		defer app.Close()
		options, err := app.agentOptions(cmp.Or(job.Mode, gate.Act), "schedule "+job.Name)
		if err = cmp.Or(err, app.storeErr); err != nil {
			return schedule.Failure(err)
		}
		options.Emit, options.Browser.Connect = emit, app.flags.connectQuietly
		options.Gate.UploadFolders = []string{xdg.UserDirs.Download}
		if job.Folder != "" {
			options.Gate.UploadFolders = append(options.Gate.UploadFolders, job.Folder)
		}
		return schedule.Runner{Job: job, Options: options, Save: save, Replay: func(ctx context.Context, a *agent.Agent) event.Ended {
			return app.replayWorkflow(ctx, a, job.Workflow, job.Values)
		}}.Run(ctx)
	}
}

// connectQuietly writes nothing, since a screen may have the terminal.
func (f *flags) connectQuietly(ctx context.Context) (*port.Conn, error) {
	conn, _, err := launcher.Connect(ctx, f.browser())
	return conn, err
}
