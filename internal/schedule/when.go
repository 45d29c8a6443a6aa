package schedule

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"
	_ "time/tzdata" // Windows and small containers have no zone files.

	cron "github.com/netresearch/go-cron"

	"yoke/internal/safetext"
)

// When says at what times a job runs. One of Cron, At and Seconds is set.
type When struct {
	Cron    string    `json:"cron,omitempty"`
	At      time.Time `json:"at,omitzero"`
	Seconds int       `json:"every_seconds,omitempty"`
	Zone    string    `json:"zone,omitempty"` // an IANA name; empty is the machine's
}

// LocalZone names the person's time zone, so that a scheduler started elsewhere uses the same. It may be empty.
func LocalZone() string {
	name, isSet := os.LookupEnv("TZ")
	if !isSet {
		name, _ = os.Readlink("/etc/localtime") // Without the link the zone has no name.
	}
	if _, inFolder, ok := strings.Cut(name, "zoneinfo/"); ok {
		name = inFolder
	}
	name = strings.TrimPrefix(name, ":")
	if _, err := time.LoadLocation(name); err != nil {
		return ""
	}
	return name
}

// Location reads a zone's name. An empty one is the machine's.
func Location(zone string) (*time.Location, error) {
	location, err := time.LoadLocation(cmp.Or(zone, "Local"))
	if err != nil {
		return nil, fmt.Errorf("there is no time zone %q; give one like Europe/Paris", zone)
	}
	return location, nil
}

// Clock writes a time as it is in the job's zone.
func (w When) Clock(t time.Time) string {
	if zone, err := Location(w.Zone); err == nil {
		t = t.In(zone)
	}
	return t.Format("Mon 2006-01-02 15:04 MST")
}

func (w When) String() string {
	switch {
	case w.Cron != "":
		line := strings.TrimSpace(w.Cron + " " + w.Zone)
		if spec, err := parseCron(w.Cron); err == nil {
			return cronInWords(spec) + " (" + line + ")"
		}
		return line
	case w.Seconds != 0:
		every := (time.Duration(w.Seconds) * time.Second).String()
		return "every " + strings.Replace(strings.Replace(every, "m0s", "m", 1), "h0m", "h", 1)
	}
	return "once"
}

// Next returns the first time later than after, or zero if there is none.
func (w When) Next(after time.Time) (time.Time, error) {
	zone, err := Location(w.Zone)
	switch {
	case err != nil:
		return time.Time{}, err
	case w.Cron != "":
		spec, err := parseCron(w.Cron)
		if err != nil {
			return time.Time{}, err
		}
		return nextInZone(spec, zone, after), nil
	case w.Seconds > 0:
		return after.Add(time.Duration(w.Seconds) * time.Second).In(zone), nil
	case w.At.After(after):
		return w.At.In(zone), nil
	}
	return time.Time{}, nil
}

func parseCron(line string) (*cron.SpecSchedule, error) {
	const leapDayGap = 9 // years, across a century
	parser := cron.MustNewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor | cron.DowOrDom).
		WithMaxSearchYears(leapDayGap)
	fields, quoted := strings.Fields(line), safetext.Clip(line, 80)
	if len(fields) != 5 && (len(fields) != 1 || fields[0][0] != '@') || strings.Contains(line, "=") {
		return nil, fmt.Errorf(`the cron line %q needs five fields (minute, hour, day, month, weekday), as in "30 9 * * 1-5"`, quoted)
	}
	parsed, err := parser.Parse(strings.Join(fields, " "))
	if spec, ok := parsed.(*cron.SpecSchedule); ok && err == nil {
		return spec, nil
	}
	if len(fields) == 1 {
		return nil, fmt.Errorf("the cron line %q is not @hourly, @daily, @weekly, @monthly or @yearly", quoted)
	}
	for i, name := range []string{"minute (0-59)", "hour (0-23)", "day (1-31)", "month (1-12 or jan-dec)", "weekday (0-7 or sun-sat)"} {
		alone := []string{"*", "*", "*", "*", "*"}
		alone[i] = fields[i]
		if _, err := parser.Parse(strings.Join(alone, " ")); err != nil {
			return nil, fmt.Errorf("the cron line %q is wrong in field %d, the %s: %s", quoted, i+1, name, safetext.Clip(err.Error(), 120))
		}
	}
	return nil, fmt.Errorf("the cron line %q is wrong: %w", quoted, err)
}

// nextInZone goes through the zone's periods of one offset each. A time that
// the clocks jump over runs at the jump, and one that they repeat runs the first
// time. A job for every hour just follows the hours as they come.
func nextInZone(spec *cron.SpecSchedule, zone *time.Location, after time.Time) time.Time {
	const allHours = 1<<24 - 1
	atSetHours := spec.Hour&allHours != allHours
	offset := func(t time.Time) time.Duration {
		_, seconds := t.In(zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	for within := after; ; {
		start, end := within.In(zone).ZoneBounds()
		if !end.IsZero() && !end.After(within) { // ZoneBounds ends some leap years a day early.
			end = end.Add(24 * time.Hour)
		}
		wall := spec.Next(after.Add(offset(within)).UTC())
		if wall.IsZero() {
			return wall
		}
		next := wall.Add(-offset(within)).In(zone)
		switch {
		case !end.IsZero() && !next.Before(end):
			if atSetHours && next.Before(end.Add(offset(end)-offset(within))) {
				return end
			}
			within, after = end, end.Add(-time.Second)
		case atSetHours && !start.IsZero() && next.Before(start.Add(offset(start.Add(-time.Second))-offset(start))):
			after = next
		default:
			return next
		}
	}
}
