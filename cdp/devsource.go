package cdp

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/debugger"
	"github.com/chromedp/cdproto/io"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"
	"github.com/go-sourcemap/sourcemap"
	"github.com/tidwall/gjson"

	"yoke/cdp/devlog"
	"yoke/internal/port"
)

const largestSource = 32 << 20

// Sources reads a tab's documents, scripts and style sheets, and the files that
// their source maps hold. It lasts for one call, and must be closed.
type Sources struct {
	tab       *Tab
	sessions  []port.Session
	scripts   map[string]script // by address
	addresses map[scriptKey]string
	maps      map[string]*sourceMap
	texts     map[string]string
}

type scriptKey struct {
	session target.SessionID
	id      cdp.ScriptID
}

type script struct {
	session port.Session
	debugger.EventScriptParsed
}

type sourceMap struct {
	*sourcemap.Consumer
	files map[string]string
}

// Sources lists the scripts that the tab has run.
func (t *Tab) Sources(ctx context.Context) *Sources {
	s := &Sources{tab: t, sessions: t.frameSessions(), maps: map[string]*sourceMap{}, texts: map[string]string{}}
	var mu sync.Mutex
	scripts, addresses := map[string]script{}, map[scriptKey]string{}
	defer listen(t, debugger.ScriptParsed, func(session target.SessionID, parsed debugger.EventScriptParsed) {
		mu.Lock()
		defer mu.Unlock()
		if parsed.URL != "" {
			scripts[parsed.URL] = script{t.browser.conn.Session(session), parsed}
			addresses[scriptKey{session, parsed.ScriptID}] = parsed.URL
		}
	})()
	ctx, done := t.watch(ctx, lookTimeout, false)
	defer done()
	for _, session := range s.sessions {
		port.Send(session, debugger.Enable, debugger.EnableParams{})
		// A frame that does not answer only leaves its scripts unmapped.
		_, _ = port.Call(ctx, session, debugger.SetSkipAllPauses, debugger.SetSkipAllPausesParams{Skip: true})
	}
	mu.Lock()
	defer mu.Unlock()
	s.scripts, s.addresses = maps.Clone(scripts), maps.Clone(addresses)
	return s
}

// Close turns the debugger off again.
func (s *Sources) Close() {
	for _, session := range s.sessions {
		port.Send(session, debugger.Disable, cdp.Empty{})
	}
}

// Resolve maps a place in a script to its original, and adds the code that is there.
func (s *Sources) Resolve(ctx context.Context, frame devlog.Frame, words devlog.Words) devlog.Frame {
	text := ""
	if m := s.mapOf(ctx, frame.URL); m != nil {
		frame, text = m.original(frame)
	}
	if text == "" {
		text, _ = s.Text(ctx, frame.URL) // The place is of use without its code.
	}
	if lines := strings.SplitN(text, "\n", frame.Line+1); frame.Line >= 1 && frame.Line <= len(lines) {
		frame.Code = words.Around(lines[frame.Line-1], frame.Column-1)
	}
	return frame
}

// Addresses lists the files that Text can read, and loads every source map to do so.
func (s *Sources) Addresses(ctx context.Context) []string {
	all := slices.Sorted(maps.Keys(s.scripts))
	for _, address := range slices.Clone(all) {
		if m := s.mapOf(ctx, address); m != nil {
			all = append(all, slices.Collect(maps.Keys(m.files))...)
		}
	}
	s.eachResource(ctx, func(_ port.Session, _ cdp.FrameID, address string) { all = append(all, address) })
	slices.Sort(all)
	return slices.Compact(all)
}

// eachResource visits the tab's documents and style sheets.
func (s *Sources) eachResource(ctx context.Context, visit func(port.Session, cdp.FrameID, string)) {
	for _, session := range s.sessions {
		got, err := port.Call(ctx, session, page.GetResourceTree, cdp.Empty{})
		if err != nil {
			continue // The frame has gone.
		}
		for trees := []*page.FrameResourceTree{got.FrameTree}; len(trees) > 0; trees = append(trees[1:], trees[0].ChildFrames...) {
			visit(session, trees[0].Frame.ID, trees[0].Frame.URL)
			for _, resource := range trees[0].Resources {
				if resource.Type == network.ResourceTypeStylesheet && !resource.Failed {
					visit(session, trees[0].Frame.ID, resource.URL)
				}
			}
		}
	}
}

// Text returns a file as the page got it, or as a source map that has been loaded holds it.
func (s *Sources) Text(ctx context.Context, address string) (text string, err error) {
	if text, known := s.texts[address]; known {
		return text, nil
	}
	ctx, done := s.tab.watch(ctx, lookTimeout, false)
	defer done()
	err = refusef("the browser no longer has that file; reload the page")
	if sc, ok := s.scripts[address]; ok && (sc.StartLine+sc.StartColumn == 0 || sc.HasSourceURL) {
		var got debugger.GetScriptSourceResult
		got, err = port.Call(ctx, sc.session, debugger.GetScriptSource, debugger.GetScriptSourceParams{ScriptID: sc.ScriptID})
		text = got.ScriptSource
	} else {
		s.eachResource(ctx, func(session port.Session, frame cdp.FrameID, found string) {
			if found != address || err == nil {
				return
			}
			if got, failed := port.Call(ctx, session, page.GetResourceContent, page.GetResourceContentParams{FrameID: frame, URL: address}); failed == nil {
				text, err = string(got.Content), nil
			}
		})
	}
	if err == nil {
		s.texts[address] = text
	}
	return text, err
}

func (s *Sources) mapOf(ctx context.Context, address string) *sourceMap {
	m, tried := s.maps[address]
	if !tried {
		m, _ = s.loadMap(ctx, address) // Without its map, a script is shown as it ran.
		s.maps[address] = m
	}
	return m
}

func (s *Sources) loadMap(ctx context.Context, address string) (*sourceMap, error) {
	ctx, done := s.tab.watch(ctx, lookTimeout/2, false)
	defer done()
	sc, known := s.scripts[address]
	// A script can give itself any name, so only where it really came from counts.
	home, link := cmp.Or(sc.EmbedderName, s.tab.Page().URL), sc.SourceMapURL
	if !known { // A worker's.
		text, err := s.download(ctx, home, address)
		if err != nil {
			return nil, err
		}
		const marker = "//# sourceMappingURL="
		if s.texts[address] = string(text); strings.Contains(s.texts[address], marker) {
			home, link = address, strings.TrimSpace(s.texts[address][strings.LastIndex(s.texts[address], marker)+len(marker):])
		}
	}
	base, err := url.Parse(home)
	if err != nil || link == "" {
		return nil, errors.New("no source map")
	}
	var data []byte
	if _, encoded, ok := strings.Cut(link, ";base64,"); ok && strings.HasPrefix(link, "data:") {
		data, err = base64.StdEncoding.DecodeString(encoded)
	} else if base, err = base.Parse(link); err == nil {
		data, err = s.download(ctx, home, base.String())
	}
	if err != nil {
		return nil, err
	}
	m, err := parseSourceMap(base, data)
	if err == nil {
		maps.Copy(s.texts, m.files)
	}
	return m, err
}

// original returns the place that frame was built from, and the text of its file.
func (m *sourceMap) original(frame devlog.Frame) (place devlog.Frame, text string) {
	defer func() {
		if recover() != nil { // The page wrote the map, and the library trusts its indexes.
			place = frame
		}
	}()
	if file, _, line, column, ok := m.Source(frame.Line, frame.Column-1); ok && file != "" {
		// The minified function's name means nothing there.
		return devlog.Frame{URL: file, Line: line, Column: column + 1}, m.SourceContent(file)
	}
	return frame, ""
}

func parseSourceMap(base *url.URL, data []byte) (m *sourceMap, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			m, err = nil, fmt.Errorf("a broken source map: %v", fault)
		}
	}()
	consumer, err := sourcemap.Parse(base.String(), data)
	if err != nil {
		return nil, err
	}
	m = &sourceMap{Consumer: consumer, files: map[string]string{}}
	contents := gjson.GetBytes(data, "sourcesContent").Array()
	for i, name := range gjson.GetBytes(data, "sources").Array() {
		if file, err := base.Parse(name.String()); err == nil && i < len(contents) {
			m.files[file.String()] = contents[i].String()
		}
	}
	return m, nil
}

// download fetches a file from home's origin, where the page could fetch it itself.
func (s *Sources) download(ctx context.Context, home, address string) ([]byte, error) {
	from, _ := url.Parse(home) // An unreadable one matches nothing.
	to, err := url.Parse(address)
	if err != nil || from == nil || to.Scheme != from.Scheme || to.Host != from.Host || !strings.HasPrefix(to.Scheme, "http") {
		return nil, errors.New("it is on another origin")
	}
	t := s.tab
	got, err := port.Call(ctx, t.session, network.LoadNetworkResource, network.LoadNetworkResourceParams{
		FrameID: t.mainFrame(), URL: address, Options: &network.LoadNetworkResourceOptions{IncludeCredentials: true},
	})
	if err != nil || !got.Resource.Success {
		return nil, cmp.Or(err, errors.New("it could not be loaded"))
	}
	defer port.Send(t.session, io.Close, io.CloseParams{Handle: got.Resource.Stream})
	var data []byte
	for len(data) <= largestSource {
		chunk, err := port.Call(ctx, t.session, io.Read, io.ReadParams{Handle: got.Resource.Stream, Size: 4 << 20})
		if data = append(data, chunk.Data...); err != nil || chunk.EOF {
			return data, err
		}
	}
	return nil, errors.New("it is too large")
}
