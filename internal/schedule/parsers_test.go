package schedule

import (
	"strings"
	"testing"
)

func FuzzARequestNamesWorkOrIsRefused(f *testing.F) {
	f.Add("--notify x daily at 9 run workflow a b=c d", false)
	f.Add("daily at 9 workflow ", false)
	f.Add("--secs 5 --keep the price on http://a/.", true)
	now := at("2027-01-04T10:00:00Z")
	f.Fuzz(func(t *testing.T, text string, watch bool) {
		job := Job{Watch: watch}
		job.Zone = "Europe/Paris"
		if err := job.Read(text, "", now); err == nil && ((job.Task == "") == (job.Workflow == "") || watch && job.URL == "") {
			t.Errorf("%q gave %+v", text, job)
		}
	})
}

func FuzzAVerdictIsOneSafeLine(f *testing.F) {
	f.Add(`{"shows":"a\n\u001b[1m","met":true,"relative":false}`)
	f.Fuzz(func(t *testing.T, reply string) {
		if v, _ := readVerdict(reply); strings.ContainsAny(v.Shows, "\n\r\x1b") {
			t.Errorf("got %q", v.Shows)
		}
	})
}
