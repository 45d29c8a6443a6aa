package gate

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const carryOn = "Go on without it, or tell the person what is left for them to do."

func never(reason string) *Refusal {
	return &Refusal{Reason: reason + ", and no approval changes that", Instead: carryOn}
}

// Forbid puts a server out of every call's reach: one of yoke's own ports, or
// the model server. address is a URL of any scheme, or a host and port.
func (g *Gate) Forbid(address string) {
	if rest, ok := strings.CutPrefix(address, "ws"); ok && strings.Contains(rest, "://") {
		address = "http" + rest
	}
	at := locateTyped(address)
	g.mu.Lock()
	defer g.mu.Unlock()
	if at.web() {
		g.forbidden[at.exact()] = at
	}
}

// offLimits applies the part of the never list that is about addresses.
func (g *Gate) offLimits(at place) error {
	if at.ip.IsLinkLocalUnicast() || at.ip.IsLinkLocalMulticast() || slices.Contains(siteLists()["metadata"], at.host) {
		return never(at.site + " is a link-local or cloud metadata address")
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, server := range g.forbidden {
		sameHost := server.host == at.host || server.loopback() && at.loopback()
		// A provider's public host may serve its ordinary website beside the API.
		if sameHost && server.port == at.port && (server.private() || strings.HasPrefix(at.url.Path, server.url.Path)) {
			return never(at.site + " is yoke's own port or its model server")
		}
	}
	return nil
}

// reachable refuses a page that is off limits or blocked.
func (g *Gate) reachable(at place) error {
	switch {
	case at.blank():
		return nil
	case at.url.Scheme == "file":
		if path, err := filepath.EvalSymlinks(filePath(at)); err != nil || g.ownData(path) {
			return never("that file is missing or is part of yoke's own data")
		}
	case at.url.Scheme == "data":
	case !at.web():
		return never(at.site + " is not a web page")
	}
	if err := g.offLimits(at); err != nil {
		return err
	}
	standing, err := g.standing()
	if err != nil {
		return err
	}
	if slices.Contains(standing, Grant{Kind: BlockGrant, Site: at.site}) ||
		slices.ContainsFunc(g.options.Block, func(p Pattern) bool { return p.blocks(at) }) {
		return &Refusal{Reason: "the person has blocked " + at.site, Instead: "Use another site, or tell them."}
	}
	return nil
}

func filePath(at place) string {
	if path := strings.TrimPrefix(at.url.Path, "/"); filepath.VolumeName(path) != "" {
		return path
	}
	return at.url.Path
}

// pastes reports whether a key would put the clipboard's contents into the page.
func pastes(key string) bool {
	keys := strings.Split(strings.ToLower(strings.ReplaceAll(key, " ", "")), "+")
	last, held := keys[len(keys)-1], keys[:len(keys)-1]
	commanded := slices.ContainsFunc(held, func(modifier string) bool { return modifier != "shift" && modifier != "alt" })
	return last == "paste" || (last == "v" || last == "keyv") && commanded ||
		(last == "insert" || last == "ins") && slices.Contains(held, "shift")
}

// checkCode catches a script that plainly asks for cookies or the clipboard.
// One that disguises it is left to the person who reads the card.
func checkCode(code string) error {
	text := string(wordsOf(code))
	for _, phrase := range []string{" document cookie ", " cookiestore ", " clipboard read", " execcommand paste "} {
		if strings.Contains(text, phrase) {
			return never("scripts may not read cookies or the clipboard")
		}
	}
	return nil
}

// uploadable returns the file that path really is, if it may be given to a page.
func (g *Gate) uploadable(path string) (file upload, err error) {
	const rule = "only files that the person named, or that lie in the working or downloads folder, can be uploaded"
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return file, &Refusal{Reason: "there is no such file to upload; " + rule, Instead: "Ask the person which file they mean."}
	}
	g.mu.Lock()
	named := g.state.Files[resolved]
	g.mu.Unlock()

	rest, inFolder := resolved, false
	for _, folder := range g.options.UploadFolders {
		if relative, ok := inside(folder, resolved); ok && len(relative) < len(rest) {
			rest, inFolder = relative, true
		}
	}
	hidden := slices.ContainsFunc(strings.Split(filepath.ToSlash(rest), "/"), func(part string) bool { return strings.HasPrefix(part, ".") })
	info, err := os.Stat(resolved)
	switch {
	case !named && !inFolder:
		return file, never(rule)
	case hidden || g.ownData(resolved):
		return file, never("hidden files and yoke's own data cannot be uploaded")
	case err != nil || !info.Mode().IsRegular():
		return file, &Refusal{Reason: fmt.Sprintf("%s is not an ordinary file", filepath.Base(path)), Instead: "Name each file to upload."}
	}
	return upload{path: resolved, name: filepath.Base(path), size: info.Size(), changed: info.ModTime().UnixNano()}, nil
}

// upload is a file as it was when the gate looked.
type upload struct {
	path, name    string
	size, changed int64
}

// ownData spares an upload folder that was put inside yoke's own, such as its downloads.
func (g *Gate) ownData(path string) bool {
	return slices.ContainsFunc(g.options.OwnFolders, func(own string) bool {
		rest, ok := inside(own, path)
		return ok && !slices.ContainsFunc(g.options.UploadFolders, func(folder string) bool {
			nearer, ok := inside(folder, path)
			return ok && len(nearer) < len(rest)
		})
	})
}

// inside returns path relative to folder, if it lies there. Nothing lies in the
// root folder, which is where desktop programs start their MCP servers.
func inside(folder, path string) (string, bool) {
	wanted, err := os.Stat(folder)
	if err != nil {
		return "", false
	}
	// Names cannot be compared, since many file systems ignore their case.
	for parent := path; parent != filepath.Dir(parent); parent = filepath.Dir(parent) {
		if info, err := os.Stat(parent); err == nil && os.SameFile(info, wanted) {
			return strings.TrimPrefix(path[len(parent):], string(filepath.Separator)), true
		}
	}
	return "", false
}
