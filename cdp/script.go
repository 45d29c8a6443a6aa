package cdp

import (
	"embed"
	"fmt"
	"hash/crc32"
	"io/fs"
	"strings"
	"sync"
)

//go:embed js/*.js
var worldFiles embed.FS

//go:embed js/main/probe.js
var probeScript string

// lendListeners gives the probe the console's way of listing an element's listeners.
const lendListeners = `void performance.dispatchEvent(new CustomEvent('yoke:lend', {detail: getEventListeners}))`

// reportBinding is the function through which the page reports real input.
const reportBinding = "yokeReport"

type worldScript struct{ name, source string }

// world is the script of yoke's isolated world. Sessions share a world by name,
// so refs outlive a process; the checksum keeps other versions' worlds apart.
var world = sync.OnceValue(func() worldScript {
	names, _ := fs.Glob(worldFiles, "js/*.js") // The pattern and the files are fixed at build time.
	var body, entry strings.Builder
	for _, name := range names {
		text, _ := worldFiles.ReadFile(name)
		if name == "js/api.js" {
			entry.Write(text)
		} else {
			body.Write(text)
		}
	}
	source := "Object.hasOwn(globalThis, 'yoke') || (() => {'use strict';" + withoutComments(body.String()+entry.String()) + "})()"
	return worldScript{fmt.Sprintf("yoke-%08x", crc32.ChecksumIEEE([]byte(source))), source}
})

// withoutComments drops JSDoc and indents, which are a third of what each tab is sent.
func withoutComments(source string) string {
	var code, kept strings.Builder
	for source != "" {
		before, rest, _ := strings.Cut(source, "/**")
		code.WriteString(before)
		_, source, _ = strings.Cut(rest, "*/")
	}
	for line := range strings.Lines(code.String()) {
		if line = strings.TrimLeft(line, " "); line != "\n" && !strings.HasPrefix(line, "//") {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
