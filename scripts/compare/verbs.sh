#!/usr/bin/env bash
# Times a click and a look at its effect, as whole processes, beside agent-browser's CLI.
# Usage: verbs.sh YOKE AGENT_BROWSER. It needs chromium, python3 and hyperfine.
set -euo pipefail
yoke=$1 peer=$2
work=$(mktemp -d)
export YOKE_HOME=$work AGENT_BROWSER_SOCKET_DIR=$work AGENT_BROWSER_NO_VERSION_CHECK=1
started=()
finish() {
  "$yoke" quit --attach "$own" >/dev/null || true
  "$peer" close >/dev/null || true
  kill "${started[@]}"
  wait
  rm -rf "$work" 2>/dev/null || true
}
trap finish EXIT

counter='<!doctype html><button onclick="this.nextSibling.textContent = ++count">Count</button><p></p><script>count = 0</script>'
echo "$counter" >"$work/small.html"
{ echo "$counter<table>" && seq -f '<tr><td><a href="#">Order %g</a><td>Lisbon<td>12.50<td>shipped' 5000; } >"$work/large.html"

first_line() {
  until [ -s "$1" ]; do sleep 0.1; done
  head -n 1 "$1"
}

python3 -u -m http.server 0 --bind 127.0.0.1 --directory "$work" >"$work/site" 2>/dev/null &
started+=($!)
for profile in own other; do
  chromium --headless --no-sandbox --disable-background-networking --remote-debugging-port=0 --user-data-dir="$work/$profile" about:blank 2>/dev/null &
  started+=($!)
done
site=http://127.0.0.1:$(first_line "$work/site" | cut -d ' ' -f 6)
own=$(first_line "$work/own/DevToolsActivePort")
AGENT_BROWSER_CDP=$(first_line "$work/other/DevToolsActivePort")
export AGENT_BROWSER_CDP

for page in small large; do
  "$yoke" --attach "$own" go "$site/$page.html" >/dev/null
  "$peer" open "$site/$page.html" >/dev/null
  hyperfine --warmup 2 --runs 15 \
    --command-name "yoke, $page" "$yoke --attach $own click button" \
    --command-name "agent-browser, $page" "$peer click button && $peer snapshot"
done
