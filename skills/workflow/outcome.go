package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"yoke/agent/event"
	"yoke/agent/tools"
	"yoke/cdp"
)

var errUnknown = errors.New("its request got no answer, so it may or may not have taken effect; look at the site before running this again")

// pathFits reports whether an address is on the page that a pattern names. Any page fits an empty one.
func pathFits(pattern, address string) bool {
	expression := strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(strings.TrimSuffix(pattern, "/"), "")), `\*`, ".*")
	fits, _ := regexp.MatchString("(?i)^"+expression+"/?$", relative(address, address)) // A quoted pattern is valid.
	return pattern == "" || fits
}

// unmet says how an action fell short of what is expected of it at once, or returns "".
func (e Expect) unmet(trail event.Trail) string {
	switch {
	case e.Sends && !trail.Wrote:
		return "it should have sent something to the site, and did not"
	case e.Dialog && !trail.Dialog:
		return "it should have opened a dialog, and did not"
	case e.Tab && trail.Opened == "":
		return "it should have opened a tab, and did not"
	case e.Download && !trail.Fetched:
		return "it should have downloaded a file, and did not"
	case e.Changes && !trail.Changed && !trail.Wrote && trail.To == trail.From:
		return "it should have changed the page, and did not"
	}
	return ""
}

// check judges a step that has been done. It never does it again.
func (p *player) check(ctx context.Context, step Step, result tools.Result) error {
	var trail event.Trail
	if result.Trail != nil {
		trail = *result.Trail
	}
	cause := step.Expect.unmet(trail)
	switch {
	case trail.Unknown:
		return errUnknown
	case result.Err != nil:
		return result.Err
	case step.Verb == "amend" && result.Departed && !result.Loaded:
		cause = "the field did not take the change exactly"
	case trail.Dialog && cause == "":
		return nil // Nothing can be seen until it is answered.
	case trail.Status != 0 && p.mayWrite(step):
		cause = fmt.Sprintf("the site answered %d %s", trail.Status, http.StatusText(trail.Status))
	}
	if cause == "" && !pathFits(step.Expect.Page, result.Page.URL) {
		if err := p.awaitPage(ctx, step.Expect.Page, &result.Page); err != nil {
			return err
		}
		if !pathFits(step.Expect.Page, result.Page.URL) {
			cause = fmt.Sprintf("it should have led to %s, and led to %s", step.Expect.Page, relative(result.Page.URL, result.Page.URL))
		}
	}
	// On another page, red text may be that page's own. A dialog hid the page before its answer.
	stayed := relative(trail.From, "") == relative(result.Page.URL, "") && step.Verb != "dialog"
	if cause != "" || trail.Wrote && stayed && p.mayWrite(step) {
		if said := p.newComplaints(ctx); said != "" {
			cause = strings.TrimPrefix(cause+"; ", "; ") + fmt.Sprintf("the page says %q", said)
		}
	}
	if cause != "" {
		return errors.New(cause)
	}
	if step.Expect.Text != "" {
		return p.call(ctx, "wait", map[string]any{"text": step.Expect.Text, "seconds": p.Patience.Seconds()}).Err
	}
	return nil
}

func (p *player) awaitPage(ctx context.Context, pattern string, page *cdp.Page) error {
	for until := time.Now().Add(p.Patience); !pathFits(pattern, page.URL) && time.Now().Before(until); {
		survey, err := p.survey(ctx, tools.SurveyOptions{After: recheck})
		if err != nil {
			return err
		}
		*page = survey.Page
	}
	return nil
}

func (p *player) newComplaints(ctx context.Context) string {
	survey, _ := p.survey(ctx, tools.SurveyOptions{Complaints: true}) // A page that has closed has none.
	fresh := slices.DeleteFunc(survey.Complaints, func(text string) bool { return slices.Contains(p.complaints, text) })
	return cmp.Or(fresh...)
}

// keepOutput adds what a step read, worked out or pictured to the replay's answer.
func (p *player) keepOutput(ctx context.Context, step Step, result tools.Result) error {
	switch step.Verb {
	case "eval":
		p.output = append(p.output, result.Text)
	case "screenshot":
		stem := strings.TrimSuffix(cmp.Or(step.Subject, p.Workflow.Name), ".jpg")
		path, err := tools.SaveNew(p.Folder, strings.Join(alphanumerics(stem), "-")+"-*.jpg", result.Image)
		if err != nil {
			return err
		}
		p.output = append(p.output, "Saved "+path)
	case "read":
		return p.readOn(ctx, step, result)
	}
	return nil
}

// readOn gathers every page of a long reading.
func (p *player) readOn(ctx context.Context, step Step, result tools.Result) error {
	var pages []string
	footer := regexp.MustCompile(`\n\(Page \d+ of \d+\.( Call again)?[^\n]*\)$`)
	for result.Err == nil {
		_, text, _ := strings.Cut(result.Text, "\n") // The first line names the tab.
		pages = append(pages, footer.ReplaceAllString(text, ""))
		if found := footer.FindStringSubmatch(text); found == nil || found[1] == "" {
			break
		}
		_, args := step.call(0, 0)
		args["page"] = len(pages) + 1
		result = p.call(ctx, "read", args)
	}
	p.output = append(p.output, strings.Join(pages, "\n"))
	return result.Err
}
