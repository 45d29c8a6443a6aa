package schedule

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func at(text string) time.Time {
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		panic(err)
	}
	return t
}

func TestCronAcrossClockChanges(t *testing.T) {
	const newYork = "America/New_York"
	for _, c := range []struct{ why, cron, zone, from, want string }{
		{"the hour is kept", "0 9 * * *", newYork, "2027-03-13T00:00:00Z", "03-13 09:00-05 03-14 09:00-04"},
		{"a skipped time runs at the jump", "30 2 * * *", newYork, "2027-03-13T12:00:00Z", "03-14 03:00-04 03-15 02:30-04"},
		{"two skipped times run once", "0,30 2,3 * * *", newYork, "2027-03-13T12:00:00Z", "03-14 03:00-04 03-14 03:30-04"},
		{"a repeated time runs once", "30 1 * * *", newYork, "2027-11-06T12:00:00Z", "11-07 01:30-04 11-08 01:30-05"},
		{"hourly runs in both", "@hourly", newYork, "2027-11-07T04:30:00Z", "11-07 01:00-04 11-07 01:00-05 11-07 02:00-05"},
		{"hourly gains none", "30 * * * *", newYork, "2027-03-14T06:00:00Z", "03-14 01:30-05 03-14 03:30-04"},
		{"a day with no midnight", "@daily", "America/Santiago", "2027-09-04T12:00:00Z", "09-05 01:00-03 09-06 00:00-03"},
		{"day or weekday", "0 0 13 * fri", "UTC", "2027-01-09T00:00:00Z", "01-13 00:00+00 01-15 00:00+00"},
		{"7 is Sunday", "0 0 * * 7", "UTC", "2027-01-04T00:00:00Z", "01-10 00:00+00"},
		{"the end of a leap year", "0 9 * * *", newYork, "2040-12-30T20:00:00Z", "12-31 09:00-05 01-01 09:00-05"},
		{"a leap day", "0 0 29 2 *", newYork, "2097-01-01T00:00:00Z", "02-29 00:00-05"},
	} {
		var got []string
		for next := at(c.from); len(got) < len(strings.Fields(c.want))/2; {
			var err error
			if next, err = (When{Cron: c.cron, Zone: c.zone}).Next(next); err != nil {
				t.Fatal(err)
			}
			got = append(got, next.Format("01-02 15:04-07"))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: %v, not %s", c.why, got, c.want)
		}
	}
}

func TestADailyJobRunsOnceOnEveryDayOfTheYear(t *testing.T) {
	zones := []string{"America/New_York", "Europe/London", "Australia/Lord_Howe", "America/Santiago", "Asia/Kathmandu", "Africa/Cairo", "Antarctica/Troll"}
	rapid.Check(t, func(t *rapid.T) {
		hour, minute := rapid.SampledFrom([]int{0, 1, 2, 3, 12, 23}).Draw(t, "hour"), rapid.IntRange(0, 59).Draw(t, "minute")
		when := When{Cron: fmt.Sprint(minute, hour, " * * *"), Zone: rapid.SampledFrom(zones).Draw(t, "zone")}
		next, _ := when.Next(at("2027-01-01T00:00:00Z"))
		for first, days := next, 1; days <= 366; days++ {
			next, _ = when.Next(next)
			start, _ := next.ZoneBounds()
			want := time.Date(first.Year(), first.Month(), first.Day()+days, hour, minute, 0, 0, time.UTC)
			_, offset := next.Zone()
			late := next.Add(time.Duration(offset) * time.Second).Sub(want)
			if atAJump := next.Equal(start) && late > 0 && late <= 2*time.Hour; late != 0 && !atAJump {
				t.Fatalf("run %d after %v is at %v", days, first, next)
			}
		}
	})
}

func TestWrongCronLinesNameTheField(t *testing.T) {
	for line, want := range map[string]string{
		"61 * * * *": "field 1, the minute", "0 24 * * *": "field 2, the hour", "0 0 0 * *": "field 3, the day",
		"0 0 * 13 *": "field 4, the month", "0 0 * * funday": "field 5, the weekday", "*/0 * * * *": "field 1",
		"* * * *": "five fields", "0 0 0 * * *": "five fields", "TZ=UTC": "five fields", "TZ=UTC * * * *": "five fields", " ": "five fields",
		"@often": "@hourly", "@every 1s": "five fields", "0 0 30 2 *": "never comes",
	} {
		job := Job{Name: "a", Task: "b", When: When{Cron: line, Zone: "Europe/Paris"}}
		if err := job.Prepare(at("2027-01-04T10:00:00Z")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", line, err)
		}
	}
}

func TestACronLineIsSaidInWords(t *testing.T) {
	for line, want := range map[string]string{
		"30 8 * * 1-5":      "on weekdays at 08:30",
		"0 9,17 * * *":      "every day at 09:00 and 17:00",
		"0 9 * * 7":         "on Sundays at 09:00",
		"*/15 9-17 * * 1,3": "every 15 minutes during hours 9 to 17 on Mondays and Wednesdays",
		"@hourly":           "every hour",
		"0 */2 * * *":       "every 2 hours",
		"*/25 * * * *":      "every hour at minute 0, 25 and 50",
		"0 0 13 1-3 5":      "on day 13 of the month and on Fridays at 00:00 in January to March",
		"0 0 1-31 * 5":      "every day at 00:00",
	} {
		if got := (When{Cron: line, Zone: "UTC"}).String(); got != want+" ("+line+" UTC)" {
			t.Errorf("%s is said as %q, want %q", line, got, want)
		}
	}
}

func TestPlainWords(t *testing.T) {
	monday := at("2027-01-04T10:00:00+01:00")
	for text, want := range map[string]string{
		"every weekday at 9 check mail":                "0 9 * * 1-5|check mail",
		"Every day at 6:30 p.m., check mail":           "30 18 * * *|check mail",
		"check mail every Monday and Thursday at noon": "0 12 * * 1,4|check mail",
		"every morning check mail at 7:15":             "15 7 * * *|check mail",
		"every evening at 7 check mail":                "0 19 * * *|check mail",
		"every night at 2 check mail":                  "0 2 * * *|check mail",
		"at 9 every day check mail":                    "0 9 * * *|check mail",
		"fridays at 17:00: check mail":                 "0 17 * * 5|check mail",
		"hourly check mail":                            "0 * * * *|check mail",
		"check mail every 15 minutes":                  "*/15 * * * *|check mail",
		"every 6 hours on weekends check mail":         "0 */6 * * 0,6|check mail",
		"every 45 minutes check mail":                  "every 45m|check mail",
		"weekly check mail":                            "0 9 * * 1|check mail",
		"monthly on the 15th at 8am pay":               "0 8 15 * *|pay",
		"daily list what is due today":                 "0 9 * * *|list what is due today",
		"daily at 8 list meetings on monday":           "0 8 * * *|list meetings on monday",
		"30 9 * * 1-5 check mail":                      "30 9 * * 1-5|check mail",
		"in 20 minutes check mail":                     "Mon 2027-01-04 10:20 CET|check mail",
		"check mail in an hour":                        "Mon 2027-01-04 11:00 CET|check mail",
		"at 9 check mail":                              "Tue 2027-01-05 09:00 CET|check mail",
		"tonight at 11 check mail":                     "Mon 2027-01-04 23:00 CET|check mail",
		"tonight at midnight check mail":               "Tue 2027-01-05 00:00 CET|check mail",
		"tomorrow morning check mail":                  "Tue 2027-01-05 09:00 CET|check mail",
		"on monday at 9am check mail":                  "Mon 2027-01-11 09:00 CET|check mail",
		"2027-03-28 2:30 check mail":                   "Sun 2027-03-28 03:00 CEST|check mail",
		"2027-07-01T12:00:00Z check mail":              "Thu 2027-07-01 14:00 CEST|check mail",
		"check mail":                                   "say when",
		"every day at 9":                               "say what to do",
		"every day at 25 check mail":                   `"at 25 check" is not understood`,
		"every day at 9 and 17 check mail":             "is not understood",
		"every day at 9 except sunday check mail":      "is not understood",
		"every day at 9am PST check mail":              "is not understood",
		"check mail every other monday":                "is not understood",
		"every second monday check mail":               "say when",
		"every 2 days at 9 check mail":                 "do not go together",
		"check mail every day at 9 except on sundays":  "is not understood",
	} {
		when, task, err := SplitWhen(text, "Europe/Paris", monday)
		got := cmp.Or(when.Cron, when.String()) + "|" + task
		if !when.At.IsZero() {
			got = when.Clock(when.At) + "|" + task
		}
		if err != nil && !strings.Contains(err.Error(), want) || err == nil && got != want {
			t.Errorf("%q is %q, %v; want %s", text, got, err, want)
		}
	}
}

func TestRequestsFromTheScreen(t *testing.T) {
	now := at("2027-01-04T10:00:00Z")
	watch := Job{Watch: true}
	if err := watch.Read("--keep --secs 5 --trust a.example a new commit, tell me", "https://a.example/log", now); err != nil ||
		!watch.Keep || watch.Seconds != 5 || watch.URL != "https://a.example/log" || watch.Task != "a new commit, tell me" || len(watch.Trust) != 1 {
		t.Errorf("%+v, %v", watch, err)
	}
	var replay, task Job
	if err := replay.Read("daily run workflow hours note=a long day n=8", "https://a.example/", now); err != nil ||
		replay.Workflow != "hours" || replay.Values["note"] != "a long day" || replay.URL != "" {
		t.Errorf("%+v, %v", replay, err)
	}
	if err := task.Read("daily sum up https://b.example/news.", "https://a.example/", now); err != nil || task.URL != "https://b.example/news" {
		t.Errorf("%+v, %v", task, err)
	}
	for text, want := range map[string]string{
		"--secs 0 x": "--secs takes", "--secs x y": "invalid argument", "--often x": "the flags are", "--keep": "what to watch",
		"x --keep": "put --keep before", "x": "open the page",
	} {
		if err := (&Job{Watch: true}).Read(text, "about:blank", now); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func FuzzSplitWhen(f *testing.F) {
	for _, seed := range []string{"every weekday at 9 x", "x in 2 days at 9pm", "*/5 * * * * x", "2027-01-05t09:00 x", "monthly on the 3rd x"} {
		f.Add(seed)
	}
	now := at("2027-01-04T10:00:00Z")
	f.Fuzz(func(t *testing.T, text string) {
		if when, _, err := SplitWhen(text, "Europe/Paris", now); err == nil {
			if next, err := when.Next(now); err != nil || !next.IsZero() && !next.After(now) {
				t.Errorf("%q runs at %v, %v", text, next, err)
			}
		}
	})
}
