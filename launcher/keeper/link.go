package keeper

import (
	"context"
	"log"
	"maps"
	"slices"

	"github.com/tidwall/gjson"
)

// Link carries whole protocol messages to and from the browser. Its owner
// closes it once Run has returned.
type Link interface {
	Read() ([]byte, error)
	Write(msg []byte) error
}

// carry passes messages over the link, and over any that replaces it, until the browser has gone.
func (k *keeper) carry(ctx context.Context, link Link) {
	defer close(k.gone)
	for {
		var outbox *queue
		k.locked(func() { outbox = k.outbox })
		go outbox.pump(link.Write)
		k.readBrowser(link)
		outbox.close()

		wanted := false
		k.locked(func() {
			// With nobody at work, the next command can as well attach afresh.
			// A new link could not hold the requests of a shared worker that is older than it.
			if wanted = k.options.Redial != nil && !k.stopping && len(k.clients) > 0 && len(k.workers.running) == 0; wanted {
				k.dropSessions()
				k.resumeIfSame()
			}
		})
		if !wanted {
			return
		}
		var err error
		if link, err = k.options.Redial(ctx); err != nil {
			log.Printf("keeper: %v", err)
			return
		}
	}
}

func (k *keeper) readBrowser(link Link) {
	for {
		raw, err := link.Read()
		if err != nil {
			return
		}
		msg := peek(raw)
		k.locked(func() { k.fromBrowser(msg) })
	}
}

// dropSessions ends all that lived in a link that has broken. The clients connect
// again, as after any drop, and find the same tab ids and refs.
func (k *keeper) dropSessions() {
	k.root.detached = true // Calls fail at once.
	for c := range k.clients {
		k.depart(c)
	}
	for s := range k.root.children {
		k.forget(s)
	}
	for _, waiting := range slices.Collect(maps.Values(k.calls)) {
		waiting.then(gjson.Result{}, errDetached)
	}
	clear(k.calls)
	for _, t := range k.tabs.open {
		t.log, t.dialog, t.witnesses = nil, nil, nil
	}
	k.root, k.outbox, k.workers = newSession("", nil), newQueue(), newSharedWorkers()
}

// resumeIfSame queues the next link's first commands. It quits, before any client is
// let in, if none of the tabs is there: a farm gives each connection a new browser.
// It quits too if a shared worker has started meanwhile.
func (k *keeper) resumeIfSame() {
	k.call(k.root, "Target.getTargets", nil, func(result gjson.Result, err error) {
		if err != nil {
			return // This link has broken too.
		}
		found := result.Get("targetInfos.#.targetId").Array()
		for _, t := range slices.Clone(k.tabs.open) {
			if !slices.ContainsFunc(found, func(id gjson.Result) bool { return id.Str == t.target }) {
				k.tabs.remove(t.target)
			}
		}
		if k.stopping || len(k.tabs.open) == 0 || result.Get(`targetInfos.#(type=="shared_worker")`).Exists() {
			k.stopping = true
			k.quit()
			return
		}
		k.follow(nil)
	})
}
