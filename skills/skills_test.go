package skills

import (
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"yoke/internal/tokens"
)

const expenses = "---\nname: expenses\ndescription: File an expense report with receipts.\n---\nUse cost centre 42.\n"

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func libraryOf(t *testing.T, files map[string]string) *Library {
	folder := t.TempDir()
	for name, content := range files {
		write(t, filepath.Join(folder, name), content)
	}
	return Open(folder)
}

func names(skills []*Skill) string {
	var list []string
	for _, skill := range skills {
		list = append(list, skill.Name)
	}
	return strings.Join(list, " ")
}

func TestBundledSkillsAreValidAndShort(t *testing.T) {
	all, problems := Open(t.TempDir()).All()
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	sites, longest := 0, 0
	for _, skill := range all {
		if _, err := bundledFiles.Open("bundled/" + skill.Name + "/" + FileName); err != nil {
			t.Errorf("%s is not in a folder of its name", skill.Name)
		}
		if len(skill.URLs) > 0 {
			sites++
		}
		// Three must fit in a sixteenth of an 8k window.
		size := tokens.Estimate(skill.Text())
		if longest = max(longest, size); size > 8192/16/3 {
			t.Errorf("%s takes %d tokens", skill.Name, size)
		}
	}
	if t.Logf("%d playbooks, %d site notes, the longest %d tokens", len(all)-sites, sites, longest); sites < 30 || len(all)-sites < 12 {
		t.Error("skills are missing")
	}
}

func TestSelection(t *testing.T) {
	library := libraryOf(t, map[string]string{
		"expenses/SKILL.md": expenses,
		"intranet/SKILL.md": "---\nname: intranet\ndescription: Ours.\nmetadata:\n  urls: [localhost:3000/hr]\n  triggers: 休暇\n---\nHello.",
	})
	for _, c := range []struct{ task, page, want string }{
		{"What does this page say?", "https://example.com/", ""},
		{"Give me the information on this platform", "about:blank", ""},
		{"Open https://example.com/download/form and sum it up", "", ""},
		{"Fill in the contact form", "https://example.com/", "forms"},
		{"I am downloading invoices", "", "downloads"},
		{"Log in, fill in the form and download it", "", "forms downloads"},
		{"Star it", "https://www.github.com/a/b", "github"},
		{"Star it", "https://notgithub.com/a", ""},
		{"Star it", "https://github.com.example.org/a", ""},
		{"Star it", "https://example.com/?u=github.com", ""},
		{"What is new at news.ycombinator.com?", "", "hacker-news"},
		{"Sum column B", "https://docs.google.com/spreadsheets/d/1/edit", "google-sheets"},
		{"Reply to Ana", "https://mail.google.com/mail/u/0/#inbox", "gmail mail"},
		{"Read it", "http://10.0.0.2:8080/wiki/doku.php?id=start", "dokuwiki"},
		{"Read it", "https://aws.amazon.com/s3/", ""},
		{"Send in my receipts as a report", "", "expenses"},
		{"Read the report", "", ""},
		{"Use the tabs skill", "", "tabs"},
		{"Look", "http://localhost:3000/hr/leave", "intranet"},
		{"Look", "http://localhost:3001/hr/leave", ""},
		{"来週の休暇を申請して", "", "intranet"},
	} {
		if got := names(library.Select(Occasion{Task: c.task, PageURL: c.page}, 512)); got != c.want {
			t.Errorf("%q on %q selects %q, not %q", c.task, c.page, got, c.want)
		}
	}
}

func TestAdviceOnActingIsKeptFromQuestions(t *testing.T) {
	library := Open(t.TempDir())
	for task, want := range map[string]string{
		"In the issue about sourcing parts, find out the supplier": "",
		"Who published the latest release?":                        "",
		"What is the last comment on this issue?":                  "",
		"How many downloads has it had?":                           "",
		"When did I buy the desk?":                                 "",
		"Which desk is cheapest?":                                  "shopping",
		"Can you publish this?":                                    "posting",
		"Do the questionnaire":                                     "forms",
		"When it is ready, download it":                            "downloads",
		"Which is the latest report? Download it.":                 "downloads",
		"Tell me who wrote it, then add a comment":                 "posting",
	} {
		if got := names(library.Select(Occasion{Task: task}, 512)); got != want {
			t.Errorf("%q selects %q, not %q", task, got, want)
		}
	}
	if got := names(library.Select(Occasion{Task: "Sum up the published forms in my inbox", ReadOnly: true}, 512)); got != "mail" {
		t.Errorf("with nothing to be changed, it selects %q", got)
	}
}

func TestSelectionKeepsToItsLimit(t *testing.T) {
	long := expenses + strings.Repeat("Step 12: keep every receipt, 領収書.\n", 400)
	library := libraryOf(t, map[string]string{"expenses/SKILL.md": long})
	if chosen := library.Select(Occasion{Task: "my expenses"}, 512); len(chosen) != 1 || !strings.Contains(chosen[0].Text(), "cost centre 42") ||
		!strings.HasSuffix(chosen[0].Text(), `call skill {"name":"expenses"}.)`) {
		t.Fatalf("a long skill is not cut with a pointer: %v", chosen)
	}
	word := rapid.SampledFrom([]string{"expenses", "buy", "form", "github.com", "inbox", "log in", "gmail", "download", "\xff", "http://["})
	rapid.Check(t, func(t *rapid.T) {
		limit, total := rapid.IntRange(-1, 1500).Draw(t, "limit"), 0
		for _, skill := range library.Select(Occasion{Task: strings.Join(rapid.SliceOf(word).Draw(t, "task"), " "), PageURL: "https://x.com/"}, limit) {
			total += tokens.Estimate(skill.Text())
		}
		if total > max(limit, 0) {
			t.Fatalf("%d tokens", total)
		}
	})
}

func TestBrokenSkillsNameThePlaceAndCause(t *testing.T) {
	const head = "---\nname: a\ndescription: b\n"
	for text, want := range map[string]string{
		"":                 "f:1: it must start with front matter",
		"\n---\nname: a\n": "f:2: the front matter that starts here has no closing",
		"---\n---\nx":      "f:1: name is missing",
		"---\ndescription: b\nname: My Skill\n---\nx":                                       `f:3: the name "My Skill"`,
		"---\nname: ../a\ndescription: b\n---\nx":                                           `f:2: the name "../a"`,
		"---\nname: a\n---\nx":                                                              "f:1: description is missing",
		"---\nname: a\ndescription: Use when: x\n---\nx":                                    "f:3: the front matter cannot be read: a value that holds a colon",
		"---\nname: a\ndescription: [b]\n---\nx":                                            "f:3: the front matter cannot be read: this value is of the wrong kind",
		head + "---\n":                                                                      "no instructions",
		head + "metadata:\n  urls: a.com b.com\n---\nx":                                     `f:5: "a.com b.com" is not an address pattern`,
		head + "http-tools:\n- name: t\n  description: d\n  url: https://{h}/\n---\nx":      `f:5: the HTTP tool "t": its url must be`,
		head + "http-tools:\n- name: t\n  description: d\n  url: https://a.com/{q}\n---\nx": "{q}, which is not among its parameters",
		head + "---\n" + strings.Repeat("x", largestSkill):                                  "over 256 KB",
	} {
		if _, err := Parse("f", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: %v, not %s", text, err, want)
		}
	}
}

func TestOneBadSkillLeavesTheRest(t *testing.T) {
	library := libraryOf(t, map[string]string{
		"expenses/skill.md": "\ufeff" + strings.ReplaceAll(strings.Replace(expenses, "---\n", "--- \nlicense: MIT\nallowed-tools: Bash\n", 1), "\n", "\r\n"),
		"forms/SKILL.md":    "---\nname: forms\ndescription: Mine.\n---\nMine.",
		"bad/SKILL.md":      "no front matter", "other/SKILL.md": expenses, "empty/notes.txt": "", "loose.md": expenses, ".git/HEAD": "",
	})
	all, problems := library.All()
	if len(problems) != 4 || names(all[:2]) != "expenses forms" || all[0].Body != "Use cost centre 42." {
		t.Fatalf("%s\n%v", names(all), errors.Join(problems...))
	}
	if slices.Contains(strings.Fields(names(all[2:])), "forms") {
		t.Error("the person's skill did not replace the bundled one")
	}
}

func TestAddAndRemove(t *testing.T) {
	source, folder := t.TempDir(), filepath.Join(t.TempDir(), "skills")
	file := write(t, filepath.Join(source, FileName), expenses)
	write(t, filepath.Join(source, "references", "codes.md"), "Travel is 7.")
	write(t, filepath.Join(source, ".env"), "hidden")
	outside := write(t, filepath.Join(filepath.Dir(folder), "outside.txt"), "outside")
	skill, err := Open(folder).Add(source, false)
	if err != nil {
		t.Fatal(err)
	}
	if text, err := skill.File("references/codes.md"); text != "Travel is 7." {
		t.Errorf("its reference reads as %q, %v", text, err)
	}
	if err := os.Symlink(outside, filepath.Join(skill.Folder, "link.txt")); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{".env", "../../outside.txt", outside, "link.txt", "references"} {
		if text, err := skill.File(name); err == nil {
			t.Errorf("%s reads as %q", name, text)
		}
	}
	if _, err := Open(folder).Add(file, false); !errors.Is(err, ErrExists) {
		t.Errorf("adding it twice: %v", err)
	}
	if _, err := Open(folder).Add(skill.Folder, true); err != nil {
		t.Errorf("replacing it with itself: %v", err)
	}
	for _, name := range []string{"..", "", "forms"} {
		if Open(folder).Remove(name) == nil {
			t.Errorf("%q was removed", name)
		}
	}
	if err := Open(folder).Remove("expenses"); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(folder).Find("expenses"); err == nil {
		t.Error("it is still there")
	}
}

func TestAnArgumentStaysOneValue(t *testing.T) {
	tool := HTTPTool{URL: "https://api.example/v1/{id}/x?q={q}&fixed=1", Parameters: map[string]string{"id": "", "q": "", "more": ""}}
	text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"..", "../a", "a&fixed=2", "{q}", "?", "#", "@b", "%2e%2e"}))
	rapid.Check(t, func(t *rapid.T) {
		args := map[string]string{"id": text.Draw(t, "id"), "q": text.Draw(t, "q"), "more": text.Draw(t, "more")}
		request, _, err := tool.Request(t.Context(), args)
		if dots := args["id"] == "." || args["id"] == ".."; dots || err != nil {
			if dots != (err != nil) {
				t.Fatal(err)
			}
			return
		}
		u, query := request.URL, request.URL.Query()
		if u.Host != "api.example" || u.Path != "/v1/"+args["id"]+"/x" || strings.Count(u.EscapedPath(), "/") != 3 ||
			len(query) != 3 || query.Get("q") != args["q"] || query.Get("more") != args["more"] {
			t.Fatal(u)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add(expenses)
	f.Add("---\nname: a\ndescription: >\n  b\nmetadata:\n  urls: [a.com]\nhttp-tools:\n- name: t\n  url: http://a/{b}\n  parameters: {b: c}\n---\n")
	f.Fuzz(func(t *testing.T, text string) {
		if skill, err := Parse("f", text); err == nil && (!filepath.IsLocal(skill.Name) || strings.Contains(skill.Text(), "\x1b")) {
			t.Errorf("%q was accepted", skill.Text())
		}
	})
}

func FuzzSelectKeepsWithinItsLimit(f *testing.F) {
	f.Add("Find the cheapest desk", "https://www.ebay.com/", "*.ebay.com/itm/*")
	library := Open(f.TempDir())
	f.Fuzz(func(t *testing.T, task, page, pattern string) {
		if address, err := url.Parse(page); err == nil {
			matches(pattern, address)
		}
		if chosen := library.Select(Occasion{Task: task, PageURL: page}, 0); len(chosen) > 0 {
			t.Errorf("%s was chosen with no room for it", chosen[0].Name)
		}
	})
}

func BenchmarkSelect(b *testing.B) {
	library := Open(b.TempDir())
	for b.Loop() {
		library.Select(Occasion{Task: "Find the cheapest desk and add it to the cart", PageURL: "https://www.ebay.com/"}, 512)
	}
}
