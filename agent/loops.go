package agent

import (
	"cmp"
	"errors"
	"fmt"
	"hash/fnv"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"yoke/agent/gate"
)

// When a model is given a hint, and when it is stopped.
const (
	repeatsToHint, repeatsToStop   = 2, 5
	failuresToHint, failuresToStop = 2, 4 // at one target
	errorsToStop                   = 8    // in a row, at any
)

// loops tells a model that goes round in circles from one that repeats itself
// for a reason. A step is a repeat only if the same call had the same result
// before, and no step in between was new. So paging, and adding row after row, never count.
type loops struct {
	novelties int            // steps that were new
	seen      map[uint64]int // a step, and the count of novelties when it was last made
	repeats   int
	failures  map[string]int // by target
	errors    int
}

// verdict has a hint for the model, or the reason to stop it, or neither.
type verdict struct{ hint, stuck string }

func (l *loops) observe(done Done) verdict {
	if l.seen == nil {
		l.seen, l.failures = map[uint64]int{}, map[string]int{}
	}
	failing, repeating := l.observeFailure(done), l.observeRepeat(done)
	return verdict{cmp.Or(failing.hint, repeating.hint), cmp.Or(failing.stuck, repeating.stuck)}
}

func (l *loops) observeFailure(done Done) verdict {
	target := gjson.GetBytes(done.Args, "ref").String()
	if done.Result.Err == nil {
		l.errors = 0
		delete(l.failures, target)
		return verdict{}
	}
	if _, refused := errors.AsType[*gate.Refusal](done.Result.Err); refused {
		return verdict{} // The gate has said what to do instead.
	}
	if l.errors++; l.errors >= errorsToStop {
		return verdict{stuck: fmt.Sprintf("its last %d calls failed", l.errors)}
	}
	if target == "" {
		return verdict{}
	}
	switch l.failures[target]++; {
	case l.failures[target] >= failuresToStop:
		return verdict{stuck: fmt.Sprintf("%s failed %d times at the same control", done.Tool, l.failures[target])}
	case l.failures[target] >= failuresToHint:
		return verdict{hint: "That control keeps failing. Use find to get another, or close whatever covers it."}
	}
	return verdict{}
}

func (l *loops) observeRepeat(done Done) verdict {
	result := done.Result
	key := fingerprint(done)
	last, known := l.seen[key]
	if !known {
		l.novelties, l.repeats = l.novelties+1, 0
	}
	l.seen[key] = l.novelties
	// Each of many deletions reads the same, as a result does not repeat what has gone.
	if shrank := strings.HasSuffix(result.Text, " gone.)") && result.Err == nil; !known || last != l.novelties || shrank {
		return verdict{}
	}
	hint := "You have done this already, with the same result. Try another way, or call done with outcome failed."
	switch l.repeats++; {
	case result.Wrote:
		l.repeats++
		hint = "You have sent this before, with the same result. Do not send it again: check whether it worked, or fix what the page objects to."
	case done.Tool == "scroll":
		hint = "Scrolling shows nothing new. Use find or read, or answer from what you have seen."
	}
	switch {
	case l.repeats >= repeatsToStop:
		return verdict{stuck: "it keeps repeating " + result.Summary + " with the same result"}
	case l.repeats >= repeatsToHint:
		return verdict{hint: hint}
	}
	return verdict{}
}

// fingerprint is the same for the same step with the same result. A page that
// is loaded again numbers its controls afresh, so then the refs do not count.
func fingerprint(done Done) uint64 {
	result := done.Result
	call, text := string(done.Args), result.String()
	if result.Loaded || done.Tool == "navigate" {
		call, text = result.Summary+entered(done), withoutRefs(text)
	}
	hash := fnv.New64a()
	fmt.Fprint(hash, done.Tool, "\x00", call, "\x00", result.Page.URL, "\x00", text)
	return hash.Sum64()
}

func withoutRefs(text string) string {
	parts := strings.Split(text, "[")
	for i, part := range parts[1:] {
		if rest := strings.TrimLeftFunc(part, unicode.IsDigit); strings.HasPrefix(rest, "]") {
			parts[i+1] = rest
		}
	}
	return strings.Join(parts, "[")
}
