package redact

import (
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestShapes(t *testing.T) {
	for _, text := range []string{
		`{"accessToken": "SECRET"}`, `{"body":"{\"password\":\"SECRET\"}"}`, `apiKey: 'SECRET'`, `/a?x=1&access_token=SECRET&y=2`,
		`/back#id_token=SECRET`, `user%5Bpassword%5D=SECRET`, `Bearer SECRET12`, `https://me:SECRET@example.com/`,
		`eyJhbGciOiJI.SECRET.abc`, `ghp_SECRET0123456789`, "name=\"pwd\"\r\n\r\nSECRET\r\n", `{"cvv":4111}`, `4111 1111 1111 1111`,
	} {
		if got := new(Secrets).Blank(text); strings.Contains(got, "SECRET") || strings.Contains(got, "4111") {
			t.Errorf("%s became %s", text, got)
		}
	}
	for _, text := range []string{
		`const token = form.token.value`, `a.token=e,b=2`, `{"tokens": 12, "compass": "north", "author": "me"}`, `/a?page=2&spin=1`, `at 1700000000000`, `4111 1111 1111 1112`,
	} {
		if got := new(Secrets).Blank(text); got != text {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestCards(t *testing.T) {
	for text, want := range map[string]string{
		"2223003122003222":          "*",
		"3056 930902 5904":          "*",
		"4111+1111+1111+1111":       "*",
		"4111 1111 1111 1111 12/29": "* 12/29",
		"20240101120005":            "20240101120005",
	} {
		if got := Cards(text, "*"); got != want {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestShortValuesSpoilNothingElse(t *testing.T) {
	var s Secrets
	s.Field("123")
	s.Cookie("lang", "en")
	if got := s.Blank("en 123 91234 lang=en"); got != "en ••• 91234 lang=•••" {
		t.Error(got)
	}
}

func TestAFieldsValueNeverSurvives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringMatching(`[a-z][a-z0-9 &"\\/é%+]{7,20}`).Draw(t, "value")
		around := rapid.StringMatching(`[A-Z :=]{0,5}`).Draw(t, "around")
		var s Secrets
		s.Field(value)
		for _, spelling := range []string{value, url.QueryEscape(value)} {
			if got := s.Blank(around + spelling + around); strings.Contains(got, spelling) {
				t.Fatalf("%q is still in %q", spelling, got)
			}
		}
	})
}

func FuzzATokenNeverSurvives(f *testing.F) {
	f.Add("Bearer ", "s3cret/t0ken+=", "&next=1")
	f.Fuzz(func(t *testing.T, before, token, after string) {
		var secrets Secrets
		secrets.Token(token)
		if got := secrets.Blank(before + token + after); len(token) >= shortestToken && !strings.ContainsAny(token, Mask) && strings.Contains(got, token) {
			t.Errorf("%q is still in %q", token, got)
		}
	})
}
