package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"yoke/internal/safetext"
)

const examples = `"every weekday at 9", "hourly", "mondays at 8:30pm", "tomorrow at noon", "in 20 minutes" or "2030-05-01 14:00"`

// ParseWhen reads a time in plain English, and nothing else.
func ParseWhen(text, zone string, now time.Time) (When, error) {
	words := strings.Fields(text)
	p := readPhrase(words)
	if p.used == 0 || p.used < len(words) {
		return When{}, notUnderstood(words[p.used:])
	}
	return p.when(zone, now)
}

// SplitWhen takes a time off the start or the end of a request, or both, and returns the rest.
func SplitWhen(text, zone string, now time.Time) (when When, task string, err error) {
	words := strings.Fields(text)
	const cronFields = 5
	if len(words) > cronFields && strings.Trim(strings.Join(words[:2], ""), `"0123456789*/,-`) == "" {
		line := strings.Trim(strings.Join(words[:cronFields], " "), `"`)
		_, err := parseCron(line)
		return When{Cron: line, Zone: zone}, strings.Join(words[cronFields:], " "), err
	}
	p := readPhrase(words)
	head, rest := words[:p.used:p.used], words[p.used:]
	// After "every day at 9", a closing "on Monday" or "today" belongs to the task.
	for i := max(len(rest)-longestPhrase, 1); i < len(rest) && !p.complete(); i++ {
		if whole := readPhrase(append(head, rest[i:]...)); whole.used == len(head)+len(rest[i:]) && (len(head) == 0 || whole.timed) {
			p, rest = whole, rest[:i]
			break
		}
	}
	task = strings.Trim(strings.Join(rest, " "), " ,:")
	switch {
	case p.used == 0:
		return when, "", fmt.Errorf("say when, at the start or the end, as in %s", examples)
	case task == "":
		return when, "", errors.New("say what to do then")
	case len(head) > 0 && continuesTime(rest):
		return when, "", notUnderstood(rest[:min(3, len(rest))])
	case p.used > len(head) && leadsToTime(rest[len(rest)-1]):
		return when, "", notUnderstood(words[len(head)+len(rest)-1:])
	}
	when, err = p.when(zone, now)
	return when, task, err
}

func notUnderstood(words []string) error {
	return fmt.Errorf("%q is not understood as a time; write one like %s, or give five cron fields", safetext.Clip(strings.Join(words, " "), 60), examples)
}

func leadsToTime(word string) bool {
	return slices.Contains(strings.Fields("every other first second third last except but until since from to before after and twice"), strings.ToLower(word))
}

// continuesTime and leadsToTime catch what would otherwise be dropped from the time and taken for the task.
func continuesTime(words []string) bool {
	matched, _ := regexp.MatchString(`(?i)^((at|and|from|to|on|on the) \d|(except|until|between|but|utc|gmt|[ecmp][sd]?t|ces?t|bst) )`, strings.Join(words, " ")+" ")
	return matched
}

const longestPhrase = 16 // words

// phrase is the parts of a time, which may come in any order.
type phrase struct {
	used int // words

	repeats  bool
	unit     time.Duration // of "every 5 minutes" or "in 2 hours"
	count    int
	monthly  bool
	monthDay int
	weekdays []int
	date     time.Time
	exact    time.Time
	dayAhead *int

	timed        bool
	hour, minute int
	meridian     string // am or pm, if it was said
	usualHour    int    // of "morning" and the like
}

const (
	day  = 24 * time.Hour
	week = 7 * day
)

func (p phrase) complete() bool {
	return p.timed && (p.repeats || p.dayAhead != nil || len(p.weekdays) > 0 || !p.date.IsZero()) || p.unit != 0 && p.unit < day || !p.exact.IsZero()
}

func readPhrase(original []string) (p phrase) {
	words := make([]string, min(len(original), longestPhrase), longestPhrase+3)
	for i := range words {
		words[i] = strings.ReplaceAll(strings.TrimRight(strings.ToLower(original[i]), ",.:"), ".m", "m")
	}
	for words = append(words, "", "", ""); words[p.used] != ""; {
		taken := p.take(words[p.used], words[p.used+1], words[p.used+2])
		if taken == 0 {
			break
		}
		p.used += taken
	}
	return p
}

// take reads one part from the next three words, and says how many it took.
func (p *phrase) take(word, second, third string) int {
	switch word {
	case "every", "each":
		if taken := cmp.Or(p.takeSpan(second, third), p.takeDays(second), p.takeDaypart(second)); taken > 0 {
			p.repeats = true
			return 1 + taken
		}
		return 0
	case "in":
		if second == "the" && p.takeDaypart(third) > 0 {
			return 3
		}
		if p.used == 0 && p.takeSpan(second, third) == 2 {
			return 3
		}
		return 0
	case "at":
		return after(1, p.takeClock(second, third, true))
	case "on", "and", "next":
		if n, err := strconv.Atoi(strings.TrimRight(third, "stndrh")); second == "the" && p.monthly && err == nil && n >= 1 && n <= 31 {
			p.monthDay = n
			return 3
		}
		if word == "and" && len(p.weekdays) == 0 {
			return 0
		}
		return after(1, cmp.Or(p.takeDays(second), p.takeDate(second)))
	case "hourly", "daily", "weekly", "monthly":
		if p.takeSpan(strings.TrimSuffix(strings.Replace(word, "dai", "day", 1), "ly"), "") == 0 {
			return 0
		}
		p.repeats = true
		return 1
	}
	if taken := cmp.Or(p.takeDays(word), p.takeDate(word)); taken > 0 {
		return taken
	}
	if p.used > 0 && p.takeDaypart(word) > 0 {
		return 1
	}
	return p.takeClock(word, second, false)
}

func after(lead, taken int) int {
	if taken == 0 {
		return 0
	}
	return lead + taken
}

// takeSpan reads "hour", "an hour", "5 minutes" or "month".
func (p *phrase) takeSpan(word, second string) int {
	if p.unit != 0 || p.monthly {
		return 0
	}
	count, taken := 1, 1
	if n, err := strconv.Atoi(word); err == nil && n > 0 && n < 10_000 {
		count, word, taken = n, second, 2
	} else if word == "a" || word == "an" {
		word, taken = second, 2
	}
	p.monthly = word == "month" && taken == 1
	p.unit, p.count = map[string]time.Duration{
		"second": time.Second, "minute": time.Minute, "min": time.Minute, "hour": time.Hour, "day": day, "week": week,
	}[strings.TrimSuffix(word, "s")], count
	if p.unit == time.Second && taken == 1 { // as in "every second Monday"
		p.unit = 0
	}
	if p.unit == 0 && !p.monthly {
		return 0
	}
	return taken
}

func (p *phrase) takeDays(word string) int {
	singular, plural := strings.CutSuffix(word, "s")
	days := map[string][]int{"weekday": {1, 2, 3, 4, 5}, "weekend": {0, 6}}[singular]
	for weekday := range 7 {
		if name := strings.ToLower(time.Weekday(weekday).String()); singular == name || word == name[:3] {
			days = []int{weekday}
		}
	}
	if days == nil {
		return 0
	}
	p.weekdays, p.repeats = append(p.weekdays, days...), p.repeats || plural
	return 1
}

func (p *phrase) takeDate(word string) int {
	if p.repeats || p.dayAhead != nil || !p.date.IsZero() {
		return 0
	}
	if ahead, ok := map[string]int{"today": 0, "tonight": 0, "tomorrow": 1}[word]; ok {
		if p.dayAhead = &ahead; word == "tonight" {
			p.takeDaypart("night")
		}
		return 1
	}
	if exact, err := time.Parse(time.RFC3339, strings.ToUpper(word)); err == nil {
		p.exact = exact
		return 1
	}
	calendar, clock, joined := strings.Cut(word, "t")
	date, err := time.Parse(time.DateOnly, calendar)
	if err != nil || joined && p.takeClock(clock, "", false) == 0 {
		return 0
	}
	p.date = date
	return 1
}

func (p *phrase) takeDaypart(word string) int {
	hour, ok := map[string]int{"morning": 9, "afternoon": 15, "evening": 18, "night": 21}[word]
	if !ok || p.usualHour != 0 {
		return 0
	}
	p.usualHour = hour
	return 1
}

// takeClock reads 9:30, 9am, 9 pm or noon; and a bare 9 after "at".
func (p *phrase) takeClock(word, second string, bare bool) int {
	taken := 1
	if second == "am" || second == "pm" {
		word, taken = word+second, 2
	}
	word = cmp.Or(map[string]string{"noon": "12pm", "midnight": "12am"}[word], word)
	layouts := []string{"3pm", "3:04pm", "15:04", "15:04:05"}
	if bare {
		layouts = append(layouts, "15")
	}
	for _, layout := range layouts {
		if clock, err := time.Parse(layout, word); err == nil && !p.timed {
			p.timed, p.hour, p.minute = true, clock.Hour(), clock.Minute()
			if strings.HasSuffix(layout, "pm") {
				p.meridian = clock.Format("pm")
			}
			return taken
		}
	}
	return 0
}

func (p phrase) when(zone string, now time.Time) (When, error) {
	location, err := Location(zone)
	if err != nil {
		return When{}, err
	}
	const usualHour, noon, smallHours = 9, 12, 5
	isNight := p.usualHour == 21
	switch {
	case !p.timed:
		p.hour = cmp.Or(p.usualHour, usualHour)
	case isNight && p.hour%noon < smallHours && p.meridian != "pm":
		if p.hour %= noon; p.dayAhead != nil && (*p.dayAhead > 0 || now.In(location).Hour() >= smallHours) {
			*p.dayAhead++
		}
	case p.meridian != "" || p.usualHour < noon:
	case p.hour < noon:
		p.hour += noon
	}
	when := When{Zone: zone}
	if p.repeats {
		when.Cron, when.Seconds, err = p.repeating()
	} else {
		when.At, err = p.once(now.In(location))
	}
	return when, err
}

func (p phrase) repeating() (line string, seconds int, err error) {
	weekdays := "*"
	if len(p.weekdays) > 0 {
		weekdays = strings.ReplaceAll(strings.Trim(fmt.Sprint(slices.Compact(slices.Sorted(slices.Values(p.weekdays)))), "[]"), " ", ",")
		weekdays = strings.Replace(weekdays, "1,2,3,4,5", "1-5", 1)
	}
	step := strings.TrimSuffix("*/"+strconv.Itoa(p.count), "/1")
	setTime := p.timed || p.usualHour != 0
	switch {
	case p.dayAhead != nil || !p.date.IsZero() || !p.exact.IsZero(), p.monthly && weekdays != "*":
	case p.monthly:
		return fmt.Sprintf("%d %d %d * *", p.minute, p.hour, cmp.Or(p.monthDay, 1)), 0, nil
	case p.unit == week && p.count == 1 && weekdays == "*":
		return fmt.Sprintf("%d %d * * 1", p.minute, p.hour), 0, nil
	case p.unit == 0 || p.unit >= day && p.count == 1:
		return fmt.Sprintf("%d %d * * %s", p.minute, p.hour, weekdays), 0, nil
	case setTime:
	case p.unit == time.Minute && p.count < 60 && 60%p.count == 0:
		return step + " * * * " + weekdays, 0, nil
	case p.unit == time.Hour && p.count < 24 && 24%p.count == 0:
		return "0 " + step + " * * " + weekdays, 0, nil
	case weekdays == "*":
		return "", p.count * int(p.unit.Seconds()), nil
	}
	return "", 0, errors.New("those parts of a time do not go together; drop one, or give five cron fields")
}

func (p phrase) once(now time.Time) (time.Time, error) {
	on := func(date time.Time, ahead int) time.Time {
		at := time.Date(date.Year(), date.Month(), date.Day()+ahead, p.hour, p.minute, 0, 0, now.Location())
		if skipped := (p.hour-at.Hour())*60 + p.minute - at.Minute(); skipped != 0 { // The clocks jump over it.
			start, end := at.ZoneBounds()
			return map[bool]time.Time{true: end, false: start}[end.Sub(at).Abs() < at.Sub(start)]
		}
		return at
	}
	switch {
	case !p.exact.IsZero():
		return p.exact, nil
	case p.monthly || len(p.weekdays) > 1 || p.unit != 0 && (p.unit < day && p.timed || len(p.weekdays) > 0):
		return time.Time{}, errors.New(`give one time, or start with "every"`)
	case p.unit >= day && p.timed:
		return on(now, p.count*int(p.unit/day)), nil
	case p.unit != 0:
		return now.Add(time.Duration(p.count) * p.unit).Truncate(time.Second), nil
	case !p.date.IsZero():
		return on(p.date, 0), nil
	case p.dayAhead != nil:
		return on(now, *p.dayAhead), nil
	}
	for ahead := 0; ; ahead++ {
		if at := on(now, ahead); at.After(now) && (len(p.weekdays) == 0 || (int(now.Weekday())+ahead)%7 == p.weekdays[0]) {
			return at, nil
		}
	}
}
