package enginetest

import (
	"context"
	"strings"
	"testing"
	"time"

	"yoke/agent/gate"
	"yoke/internal/testkit"
)

func TestTheReactionIsWaitedFor(t *testing.T) {
	for name, reaction := range map[string]string{
		"debounce":   `setTimeout(() => say('done'), 400)`,
		"chain":      `fetch('/slow?ms=100').then((r) => r.text()).then(() => new Promise((go) => setTimeout(go, 100))).then(() => fetch('/slow?ms=100')).then(() => say('done'))`,
		"xhr":        `const x = new XMLHttpRequest(); x.open('GET', '/slow?ms=200'); x.onload = () => say('done'); x.send()`,
		"frames":     `requestAnimationFrame(() => requestAnimationFrame(() => say('done')))`,
		"transition": `panel.style.height = '50px'; panel.ontransitionend = () => say('done')`,
		"route":      `history.pushState(0, '', '/next'); fetch('/slow?ms=100').then(() => say('done'))`,
		"script":     `document.head.append(Object.assign(document.createElement('script'), {src: '/slow?ms=200', onload: () => say('done')}))`,
		"message":    `say('first'); onmessage = () => say('done'); postMessage(1)`,
		"hash":       `say('first'); onhashchange = () => say('done'); location.hash = 'next'`,
		"toggle":     `const d = document.createElement('details'); panel.after(d); d.ontoggle = () => say('done'); d.open = true`,
		"navigation": `setTimeout(() => location = '/done', 100)`,
	} {
		t.Run(name, func(t *testing.T) {
			openSite(t, testkit.Pages{
				"/":     `<button onclick="` + reaction + `">Go</button><div id=panel style="height:0;overflow:hidden;transition:height .3s">Panel</div>`,
				"/done": `done;`,
			}).click("Go").shows("done;")
		})
	}
}

func TestWhatWasAlreadyRunningIsNotWaitedFor(t *testing.T) {
	d := open(t, `<button onclick="say('pressed'); setTimeout(() => say('toast gone'), 20000)">Go</button>
		<script>setTimeout(() => { const poll = () => fetch('/slow?ms=50').then(poll); poll(); fetch('/slow?ms=60000') }, 30); setInterval(() => {}, 20)</script>`)
	d.site.Await(t, "GET", "/slow")
	d.click("Go").shows("pressed").hides("still loading").hides("toast gone")
}

func TestWaitingForText(t *testing.T) {
	d := open(t, `<button onclick="setTimeout(() => say('Report ready'), 1700)">Build</button>`)
	d.click("Build").do("wait", args{"text": "report ready", "seconds": 30}).shows("is on the page")
	d.refuses("wait", args{"text": "never", "seconds": 0.1}, "still not on the page")
}

func TestDialogs(t *testing.T) {
	d := openSite(t, testkit.Pages{
		"/":      `<button onclick="say(confirm('Sure?') && prompt('Name?'))">Rename</button>`,
		"/early": `<script>alert('While loading')</script>Loaded`,
	})
	rename := d.ref("Rename")
	d.click("Rename").shows("Sure?").refuses("click", args{"ref": rename}, "dialog")
	d.do("dialog", args{"accept": true}).shows("Name?").do("dialog", args{"accept": true, "text": "Tern"}).shows("Tern;")
	d.do("navigate", args{"url": d.site.URL + "/early"}).shows("While loading").do("dialog", args{"accept": true}).shows("Loaded")
}

func TestAWorkersScriptIsNotWaitedForInVain(t *testing.T) {
	for _, kind := range []string{"Worker", "SharedWorker"} {
		open(t, `<button onclick="new `+kind+`('/say.js'); say('started')">Start</button>`).click("Start").shows("started;").hides("still loading")
	}
}

func TestARequestThatWaitedLongForAYesIsStillWaitedFor(t *testing.T) {
	t.Parallel()
	slow := gate.AskerFunc(func(_ context.Context, card gate.Card) (gate.Answer, error) {
		if strings.Contains(card.String(), "POST") {
			time.Sleep(8500 * time.Millisecond) // Longer than any request is waited for.
		}
		return gate.Once, nil
	})
	openAsking(t, slow, testkit.Pages{
		"/": `<button onclick="fetch('/slow?ms=700', {method: 'POST'}).then((reply) => reply.text()).then(say)">Go</button>`,
	}).click("Go").shows("late;").hides("no answer")
}
