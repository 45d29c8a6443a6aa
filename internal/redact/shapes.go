package redact

import (
	"regexp"
	"strings"
	"sync"
)

// sensitive matches the end of a name whose value is a credential, such as accessToken or X-Api-Key.
const sensitive = `(?:token|secret|pass(?:word|wd|code|phrase)(?:[-_]?(?:confirm\w*|again|\d))?|authorization|cookies?|credentials?|` +
	`(?:api|access|secret|private|auth)[-_]?key|signature|session[-_]?(?:id|key)|sessid|csrf|xsrf|jwt|card[-_]?(?:number|num|no)|` +
	`(?:\b|_)(?:pass|pwd?|pin|otp|totp|cvv|cvc|csc|ssn|sid|sig|auth|session))`

type shape struct {
	pattern *regexp.Regexp
	with    string
}

var shapes = sync.OnceValue(func() []shape {
	const quoted = `"(?:[^"\\\n]|\\.)+"|'(?:[^'\\\n]|\\.)+'`
	return []shape{
		{regexp.MustCompile(`eyJ[\w…-]{8,}(?:\.[\w…-]*){0,4}`), Mask},
		{regexp.MustCompile(`\b(?:[sr]k[-_](?:live|test|proj|ant)[-_]|gh[pousr]_|github_pat_|glpat-|xox[abps]-|AKIA|AIza|ya29\.)[\w-]{12,}`), Mask},
		{regexp.MustCompile(`\b(Bearer) [\w.~+/=…-]{8,}`), "$1 " + Mask},
		{regexp.MustCompile(`(://[^/\s:@]+:)[^/\s@]+@`), "${1}" + Mask + "@"},
		{regexp.MustCompile(`(?i)(` + sensitive + `["']?\s*[:=]\s*)(?:` + quoted + `)`), `${1}"` + Mask + `"`},
		{regexp.MustCompile(`(?i)(` + sensitive + `\\":\s*\\")[^"]+?\\"`), `${1}` + Mask + `\"`}, // JSON inside JSON
		{regexp.MustCompile(`(?i)(` + sensitive + `"\s*:\s*)\d+`), "${1}" + Mask},
		{regexp.MustCompile(`(?i)((?:(?:^|[?&#\s"])[\w%\[-]*?` + sensitive + `(?:\]|%5D)?|[?&#](?:code|key))=)[^&\s"'<>;]+`), "${1}" + Mask},
		{regexp.MustCompile(`(?i)(name="[^"]*` + sensitive + `"\r?\n\r?\n)[^\r\n]+`), "${1}" + Mask}, // a part of a multipart form
	}
})

var (
	sensitiveName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)` + sensitive + `$`) })
	cardNumber    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(?:2[2-7]|[3-6]\d)\d\d(?:[ +-]?\d){10,15}\b`) })
)

// IsSensitive reports whether a header, key or field with this name holds a credential.
func IsSensitive(name string) bool {
	return sensitiveName().MatchString(name) && !strings.HasPrefix(strings.ToLower(name), "access-control-")
}

func blankShapes(text string) string {
	for _, s := range shapes() {
		text = s.pattern.ReplaceAllString(text, s.with)
	}
	return Cards(text, Mask)
}

// Cards puts mask in place of each payment card's number.
func Cards(text, mask string) string {
	const shortest = 14
	return cardNumber().ReplaceAllStringFunc(text, func(digits string) string {
		// The last groups may be a date or a code that follows the number.
		for end := len(digits); end >= shortest; end = strings.LastIndexAny(digits[:end], " +-") {
			if passesLuhn(digits[:end]) {
				return mask + digits[end:]
			}
		}
		return digits
	})
}

func passesLuhn(number string) bool {
	sum, doubled := 0, false
	for i := len(number) - 1; i >= 0; i-- {
		if number[i] < '0' {
			continue
		}
		digit := int(number[i] - '0')
		if doubled {
			digit = digit*2%10 + digit/5
		}
		sum, doubled = sum+digit, !doubled
	}
	return sum%10 == 0
}
