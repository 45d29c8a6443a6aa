// Package schedule runs tasks, workflows and watches at set times, with nobody
// there. Any number of processes may serve one Book: each due time is taken by one.
package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"yoke/agent/event"
	"yoke/agent/gate"
	"yoke/internal/safetext"
	"yoke/llm"
)

const (
	longestName = 64
	longestTask = 16 << 10
)

// Job is a schedule or a watch.
type Job struct {
	Name string `json:"name"`
	When
	SkipMissed bool `json:"skip_missed,omitempty"`

	Task     string            `json:"task,omitempty"` // for a watch, its condition and action
	URL      string            `json:"url,omitempty"`
	Mode     gate.Mode         `json:"mode,omitempty"`
	Fresh    bool              `json:"fresh,omitempty"` // a run is not shown the answer before
	Workflow string            `json:"workflow,omitempty"`
	Values   map[string]string `json:"values,omitempty"`
	Watch    bool              `json:"watch,omitempty"`
	Keep     bool              `json:"keep,omitempty"` // the watch goes on after an event
	Notify   []string          `json:"notify,omitempty"`
	Setting

	Added    time.Time `json:"added"`
	Due      time.Time `json:"next,omitzero"` // zero once it is over
	Paused   bool      `json:"paused,omitempty"`
	Began    time.Time `json:"running_since,omitzero"`
	Failures int       `json:"failures,omitempty"` // in a row
	Last     *Report   `json:"last,omitempty"`
	Memory   Memory    `json:"memory,omitzero"`
}

// Setting is what a job keeps of the command that made it.
type Setting struct {
	Profile  string     `json:"profile,omitempty"`
	Attach   string     `json:"attach,omitempty"`
	Headless bool       `json:"headless,omitempty"`
	Model    llm.Choice `json:"model,omitzero"`
	Context  int        `json:"context,omitempty"`
	Allow    []string   `json:"allow,omitempty"`
	Trust    []string   `json:"trust,omitempty"`
	Folder   string     `json:"folder,omitempty"` // the working folder
}

// Memory is what one run leaves for the next.
type Memory struct {
	Answer  string    `json:"answer,omitempty"` // for a watch, what the page showed
	At      time.Time `json:"at,omitzero"`
	Walled  bool      `json:"walled,omitempty"`  // the page had a sign-in box
	Sources []string  `json:"sources,omitempty"` // the private sites that Answer may quote

	Page     []string `json:"page,omitempty"`     // a watch's baseline
	Relative bool     `json:"relative,omitempty"` // its condition is a change, not a state
	Met      bool     `json:"met,omitempty"`
}

// The outcomes that a job has beyond those of a run.
const (
	Missed   event.Outcome = "missed"
	Watching event.Outcome = "watching" // a watch has nothing to report
	Alert    event.Outcome = "alert"
)

// Report is what one run came to. Its Text may quote a page.
type Report struct {
	Name    string        `json:"name"`
	At      time.Time     `json:"at"`
	Outcome event.Outcome `json:"outcome"`
	Text    string        `json:"message"`
	// Run is its id in the history. With Conversation, URL and Profile, a person can pick it up.
	Run          int64  `json:"run,omitempty"`
	Conversation int64  `json:"conversation,omitempty"`
	URL          string `json:"url,omitempty"`
	Profile      string `json:"profile,omitempty"`

	news bool // a watch must pass it on, whatever its outcome
}

// Status is the outcome in words.
func (r Report) Status() string {
	if r.Outcome == event.NeedsPerson {
		return "needs you"
	}
	return strings.ReplaceAll(string(r.Outcome), "_", " ")
}

// Heading holds no word of a page's.
func (r Report) Heading() string { return r.Name + ": " + r.Status() }

func (r Report) String() string {
	return strings.TrimSpace(r.Heading() + "\n" + safetext.Block(r.Text))
}

// Well reports whether the run did what was asked.
func (r Report) Well() bool {
	return r.Outcome == event.Success || r.Outcome == Watching || r.Outcome == Alert
}

// What is the job's work, on one line.
func (j Job) What() string {
	what := j.Task
	if j.Workflow != "" {
		what = "workflow " + j.Workflow
	} else if j.Watch {
		what = "watch: " + j.Task
	}
	return safetext.Line(what)
}

// Status says what comes next.
func (j Job) Status() string {
	switch {
	case !j.Began.IsZero():
		return "running"
	case j.Paused:
		return "paused"
	case j.Due.IsZero():
		return "over"
	}
	return j.Clock(j.Due)
}

// Coming returns the job's next times, at most count. The first may have been missed.
func (j Job) Coming(now time.Time, count int) (times []time.Time, err error) {
	for at := j.Due; !j.Paused && !at.IsZero() && len(times) < count; {
		if times = append(times, at); at.Before(now) {
			at = now
		}
		at, err = j.Next(at)
	}
	return times, err
}

// Describe is all that a person agrees to in adding the job.
func (j Job) Describe() string {
	lines := []string{safetext.Exact(j.Task)}
	if j.Workflow != "" {
		lines[0] = j.What()
	}
	add := func(label, value string) {
		if value != "" {
			lines = append(lines, label+": "+safetext.Line(value))
		}
	}
	add("Page", j.URL)
	add("When", j.String())
	add("Next", j.Status())
	add("Model", strings.Trim(j.Model.Provider+"/"+j.Model.Model, "/"))
	add("May also use", strings.Join(j.Allow, ", "))
	add("May change things on", cmp.Or(strings.Join(j.Trust, ", "), "no site"))
	return strings.Join(lines, "\n")
}

// Prepare checks a new job, and sets when it is first due.
func (j *Job) Prepare(now time.Time) (err error) {
	switch {
	case j.Name == "" || j.Name != safetext.Line(j.Name) || utf8.RuneCountInString(j.Name) > longestName:
		return fmt.Errorf("a name is one line of at most %d characters", longestName)
	case (strings.TrimSpace(j.Task) == "") == (j.Workflow == ""):
		return errors.New("give either a task or a workflow")
	case len(j.Task) > longestTask:
		return fmt.Errorf("the task is over %d KB; shorten it", longestTask>>10)
	case j.Watch && j.URL == "":
		return errors.New("a watch needs the address of a page")
	}
	if site := gate.Site(j.URL); j.URL != "" {
		if _, err := gate.ParsePatterns([]string{j.URL}); err != nil && !strings.HasPrefix(site, "file://") {
			return fmt.Errorf("%q is not the address of a web page", safetext.Clip(j.URL, 80))
		}
	}
	for _, target := range j.Notify {
		if err := checkTarget(target); err != nil {
			return err
		}
	}
	j.Added = now
	return j.start(now)
}

func (j *Job) start(now time.Time) (err error) {
	j.Due, err = j.Next(now)
	switch {
	case err != nil:
		return err
	case j.Due.IsZero() && j.Cron != "":
		return fmt.Errorf("the cron line %q names a day that never comes", j.Cron)
	case j.Due.IsZero():
		return fmt.Errorf("%s has passed; give a later time", j.Clock(j.At))
	case j.Watch:
		j.Due = now
	}
	return nil
}

// nameFor makes a name of a task's first words.
func nameFor(task string) string {
	words := strings.FieldsFunc(strings.ToLower(task), func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) })
	name := []rune(strings.Join(words[:min(len(words), 4)], "-"))
	return cmp.Or(string(name[:min(len(name), longestName/2)]), "job")
}
