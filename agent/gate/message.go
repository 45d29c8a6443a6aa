package gate

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"golang.org/x/net/publicsuffix"
)

// Begin takes in a message from the person: the tab that they are on and the
// sites that they name come into scope, and their addresses and files are noted.
func (g *Gate) Begin(currentTabURL, personText string) {
	files, addresses := mentions(personText)
	g.mu.Lock()
	defer g.mu.Unlock()
	g.denied, g.last, g.neededPerson = set{}, nil, false
	if g.state.Start = Site(currentTabURL); g.state.Start != "" {
		g.state.Scope[g.state.Start] = true
	}
	for _, file := range files {
		g.state.Files[file] = true
	}
	for _, at := range addresses {
		g.state.Scope[at.site] = true
		g.state.Typed[digest(at.exact())] = true
	}
}

// typed reports whether address is exactly one that the person wrote.
func (g *Gate) typed(address string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.state.Typed[digest(locate(address).exact())]
}

func mentions(text string) (files []string, addresses []place) {
	for _, quote := range []string{`"`, "'", "`"} {
		for quoted := range strings.SplitSeq(text, quote) {
			if file, ok := existingFile(quoted); ok {
				files = append(files, file)
			}
		}
	}
	const escapedSpace = "\x00" // A terminal writes a dropped file's spaces as "\ ".
	for word := range strings.FieldsFuncSeq(strings.ReplaceAll(text, `\ `, escapedSpace), endsWord) {
		word = trimPunctuation(strings.ReplaceAll(word, escapedSpace, " "))
		if file, ok := existingFile(strings.TrimPrefix(word, "@")); ok {
			files = append(files, file)
		} else {
			addresses = append(addresses, addressesIn(word)...)
		}
	}
	return files, addresses
}

func endsWord(r rune) bool {
	return unicode.IsSpace(r) || strings.ContainsRune("\"<>`“”‘’«»「」，。、（）", r)
}

func trimPunctuation(word string) string {
	word = strings.TrimRight(strings.TrimLeft(word, "(['*"), ".,;:!?]'*")
	if strings.Count(word, ")") > strings.Count(word, "(") {
		word = strings.TrimRight(strings.TrimSuffix(word, ")"), ".,;:!?")
	}
	return word
}

func existingFile(name string) (string, bool) {
	const longestPath = 1024
	if len(name) > longestPath || !strings.ContainsAny(name, `./\`) || strings.Contains(name, "://") {
		return "", false
	}
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		home, _ := os.UserHomeDir() // Without a home, no such file is found below.
		name = filepath.Join(home, rest)
	}
	return resolveFile(name)
}

func resolveFile(name string) (string, bool) {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	name, err := filepath.Abs(name)
	if err == nil {
		name, err = filepath.EvalSymlinks(name)
	}
	return name, err == nil
}

// addressesIn returns the address that word is, under either scheme if it has none.
func addressesIn(word string) []place {
	for _, scheme := range []string{"https://", "http://"} {
		if start := strings.Index(word, scheme); start >= 0 && !strings.Contains(word[:start], "://") {
			if at := locate(word[start:]); at.web() {
				return []place{at}
			}
		}
	}
	host, _, _ := strings.Cut(word, "/")
	if !strings.ContainsAny(host, ".:") && host != "localhost" || strings.Contains(host, "@") {
		return nil
	}
	at := locate("http://" + word)
	if !at.web() {
		return nil
	}
	suffix, known := publicsuffix.PublicSuffix(at.host)
	switch {
	case at.ip.IsValid() && strings.Contains(host, at.host), at.private() && (at.loopback() || strings.Contains(at.host, ".")) && !at.ip.IsValid():
		return []place{at}
	case !at.ip.IsValid() && suffix != at.host && (known || strings.Contains(suffix, ".") || suffix == "test" || suffix == "example"):
		return []place{at, locate("https://" + word)}
	}
	return nil
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:16])
}
