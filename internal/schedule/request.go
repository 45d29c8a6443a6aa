package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"yoke/agent/gate"
)

// DefaultSeconds is the time between a watch's checks.
const DefaultSeconds = 60

const mostSeconds = 7 * 24 * 60 * 60

// Every is the When of a watch.
func Every(seconds int, zone string) (When, error) {
	if seconds < 1 || seconds > mostSeconds {
		return When{}, fmt.Errorf("--secs takes 1 to %d seconds", mostSeconds)
	}
	return When{Seconds: seconds, Zone: zone}, nil
}

// Read fills in a job from what follows /schedule or, if it is a Watch, /watch:
// flags, then plain words. The job starts on the first address among them, or else on page.
func (j *Job) Read(text, page string, now time.Time) (err error) {
	flags, seconds := pflag.NewFlagSet("", pflag.ContinueOnError), DefaultSeconds
	flags.SetOutput(io.Discard)
	flags.SetInterspersed(false)
	flags.StringVar(&j.URL, "url", "", "")
	flags.StringArrayVar(&j.Allow, "allow", j.Allow, "")
	flags.StringArrayVar(&j.Trust, "trust", nil, "")
	flags.StringArrayVar(&j.Notify, "notify", nil, "")
	if j.Watch {
		flags.BoolVar(&j.Keep, "keep", false, "")
		flags.IntVar(&seconds, "secs", seconds, "")
	} else {
		flags.BoolVar(&j.SkipMissed, "skip-missed", false, "")
	}
	if err := flags.Parse(strings.Fields(text)); err != nil {
		var names []string
		flags.VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
		return fmt.Errorf("%w; the flags are %s", err, strings.Join(names, ", "))
	}
	words := flags.Args()
	if i := slices.IndexFunc(words, func(word string) bool {
		return strings.HasPrefix(word, "--") && flags.Lookup(word[2:]) != nil
	}); i >= 0 {
		return fmt.Errorf("put %s before the words", words[i])
	}
	if _, err := gate.ParsePatterns(slices.Concat(j.Allow, j.Trust)); err != nil {
		return err
	}
	if j.Task = strings.Join(words, " "); j.Watch {
		j.When, err = Every(seconds, j.Zone)
	} else {
		j.When, j.Task, err = SplitWhen(j.Task, j.Zone, now)
	}
	switch {
	case err != nil:
		return err
	case j.Task == "":
		return errors.New("say what to watch for")
	case !j.Watch && j.readWorkflow():
		return nil
	}
	j.URL = cmp.Or(j.URL, firstAddress(words), firstAddress([]string{page}))
	if j.Watch && j.URL == "" {
		return errors.New("open the page to watch first, or give its address")
	}
	return nil
}

// readWorkflow takes a task of the form "run workflow NAME KEY=VALUE…".
func (j *Job) readWorkflow() bool {
	rest, ok := strings.CutPrefix(strings.TrimPrefix(strings.TrimPrefix(j.Task, "run "), "the "), "workflow ")
	if !ok {
		return false
	}
	words, values, key := strings.Fields(rest), map[string]string{}, ""
	for _, word := range words[1:] {
		if name, value, isPair := strings.Cut(word, "="); isPair {
			key, values[name] = name, value
		} else if key == "" {
			return false
		} else {
			values[key] += " " + word
		}
	}
	j.Task, j.Workflow, j.Values = "", words[0], values
	return true
}

func firstAddress(words []string) string {
	for _, word := range words {
		if word = strings.TrimRight(word, ".,;:!?"); strings.HasPrefix(word, "http://") || strings.HasPrefix(word, "https://") {
			return word
		}
	}
	return ""
}
