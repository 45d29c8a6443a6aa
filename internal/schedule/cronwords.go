package schedule

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"
)

// cronInWords says what a cron line means, so that a person can check it without knowing cron.
func cronInWords(spec *cron.SpecSchedule) string {
	times, isSet := timesInWords(members(spec.Minute, 0, 59), members(spec.Hour, 0, 23))
	days := daysInWords(spec)
	switch {
	case days == "" && isSet:
		times = "every day " + times
	case isSet:
		times = days + " " + times
	case days != "":
		times += " " + days
	}
	if months := members(spec.Month, 1, 12); len(months) < 12 {
		times += " in " + inRuns(months, func(n int) string { return time.Month(n).String() })
	}
	return times
}

// timesInWords also reports whether it names times of the clock.
func timesInWords(minutes, hours []int) (words string, isSet bool) {
	const mostNamed = 4
	if len(minutes)*len(hours) <= mostNamed {
		var clocks []string
		for _, hour := range hours {
			for _, minute := range minutes {
				clocks = append(clocks, fmt.Sprintf("%02d:%02d", hour, minute))
			}
		}
		return "at " + listed(clocks), true
	}
	past := " at minute " + inRuns(minutes, strconv.Itoa)
	step, hourStep := stepOf(minutes, 60), stepOf(hours, 24)
	switch {
	case step == 60 && hourStep > 1:
		return fmt.Sprintf("every %d hours", hourStep), false
	case step == 60:
		words = "every hour"
	case step == 1:
		words = "every minute"
	case step > 0:
		words = fmt.Sprintf("every %d minutes", step)
	default:
		words = "every hour" + past
	}
	if hourStep != 1 {
		words += " during hours " + inRuns(hours, strconv.Itoa)
	}
	return words, false
}

// daysInWords is empty for every day.
func daysInWords(spec *cron.SpecSchedule) string {
	const star = 1 << 63 // The parser's mark for a field that was given as *.
	dates, weekdays := members(spec.Dom, 1, 31), members(spec.Dow, 0, 6)
	if either := (spec.Dom|spec.Dow)&star == 0; either && (len(dates) == 31 || len(weekdays) == 7) {
		return ""
	}
	var parts []string
	if len(dates) < 31 {
		parts = append(parts, "on day "+inRuns(dates, strconv.Itoa)+" of the month")
	}
	if slices.Equal(weekdays, []int{1, 2, 3, 4, 5}) {
		parts = append(parts, "on weekdays")
	} else if len(weekdays) < 7 {
		parts = append(parts, "on "+inRuns(weekdays, func(n int) string { return time.Weekday(n).String() + "s" }))
	}
	return strings.Join(parts, " and ")
}

func members(bits uint64, first, last int) (set []int) {
	for n := first; n <= last; n++ {
		if bits&(1<<n) != 0 {
			set = append(set, n)
		}
	}
	return set
}

// stepOf returns n if set is every nth of a cycle, from its start, and else 0.
func stepOf(set []int, cycle int) int {
	for i, n := range set {
		if n*len(set) != i*cycle {
			return 0
		}
	}
	return cycle / max(len(set), 1)
}

// inRuns lists numbers by name, with three or more in a row as "a to c".
func inRuns(set []int, name func(int) string) string {
	var parts []string
	for len(set) > 0 {
		length := 1
		for length < len(set) && set[length] == set[0]+length {
			length++
		}
		if length >= 3 {
			parts, set = append(parts, name(set[0])+" to "+name(set[length-1])), set[length:]
		} else {
			parts, set = append(parts, name(set[0])), set[1:]
		}
	}
	return listed(parts)
}

func listed(parts []string) string {
	if last := len(parts) - 1; last > 0 {
		return strings.Join(parts[:last], ", ") + " and " + parts[last]
	}
	return strings.Join(parts, "")
}
