#!/usr/bin/env bash
# Records the README's GIF: bin/yoke in xterm beside its Chromium, on a virtual screen, uncut and at its own speed.
# xdotool plays the person, and recording/model.mjs the model. The sleeps set a person's pace.
set -euo pipefail
cd "$(dirname "$0")/.."

gif=docs/images/yoke.gif
largest=1500000
columns=100 rows=32 terminal_width=804 width=1440 height=548

work=$(mktemp -d)
export YOKE_HOME=$work PATH=$PWD/bin:$PATH LANG=C.UTF-8
unset TMUX WAYLAND_DISPLAY
# Chromium counts its window in scaled pixels.
export YOKE_CHROME_FLAGS="--allow-browser-signin=false --force-device-scale-factor=0.75 --window-position=$((terminal_width * 4 / 3)),0
  --window-size=$(((width - terminal_width) * 4 / 3)),$((height * 4 / 3))"

# yoke runs under tmux so that its screen can be read.
screen() { tmux -S "$work/tmux" "$@"; }

finish() {
  set +e
  screen kill-server
  yoke quit >/dev/null
  jobs -pr | xargs -r kill
  wait
  rm -rf "$work"
}
trap finish EXIT

await() {
  for _ in {1..300}; do
    if "$@" 2>/dev/null; then return; fi
    sleep 0.1
  done
  echo "Gave up waiting for: $*" >&2
  screen capture-pane -p >&2
  exit 1
}
shows() { screen capture-pane -p | grep -qF "$1"; }

# There is no window manager to move the keyboard's focus.
to_terminal() { xdotool search --onlyvisible --class xterm windowfocus --sync mousemove $((terminal_width - 60)) $((height - 45)); }
click_page() { xdotool search --onlyvisible --name 'Practice Yard -' windowfocus --sync mousemove "$1" "$2" click 1; }

set_stage() {
  Xvfb -displayfd 1 -screen 0 "${width}x${height}x24" -nolisten tcp >"$work/display" &
  node scripts/recording/model.mjs >"$work/model" &
  await test -s "$work/display" -a -s "$work/model"
  DISPLAY=:$(<"$work/display")
  export DISPLAY
  cat >"$work/config.toml" <<END
provider = "openai-compatible"
base_url = "$(<"$work/model")"
model = "scripted"
context = 32768
[ui]
theme = "dark"
END
  printf '%s\n' 'set -g status off' 'set -s escape-time 10' >"$work/tmux.conf"
  xterm -geometry "${columns}x$rows+0+0" -fa 'DejaVu Sans Mono:pixelsize=14' -bg '#16161e' -fg '#dcdce6' -bw 0 \
    -e tmux -S "$work/tmux" -f "$work/tmux.conf" new-session yoke demo &
  await shows 'Practice Yard'
  sleep 1
  click_page $((width - 180)) $((height - 40)) # "Reject optional" on the cookie notice
  sleep 1
  to_terminal
}

perform() {
  sleep 1
  xdotool type --delay 50 'Reply to the message about the planning meeting: I can come'
  xdotool key Return
  await shows '✓ type'
  sleep 1.5

  xdotool key ctrl+o
  await shows ' YOU'
  sleep 1.5
  click_page $((width - 120)) 400 # the reply
  xdotool type --delay 110 ' I will bring the slides.'
  sleep 1
  to_terminal
  xdotool key ctrl+o

  await shows 'Approve?'
  await shows 'suits me. I will bring the slides.'
  sleep 4
  xdotool key y
  await shows '✓ Done'
  sleep 4
}

set_stage
ffmpeg -nostdin -loglevel error -f x11grab -framerate 10 -i "$DISPLAY" -c:v libx264rgb -qp 0 -preset ultrafast "$work/screen.mkv" &
camera=$!
await test -e "$work/screen.mkv"
perform
kill "$camera"
wait "$camera" || true # It reports the signal.

ffmpeg -nostdin -loglevel error -i "$work/screen.mkv" \
  -vf 'split[a][b];[a]palettegen[colours];[b][colours]paletteuse=dither=none' "$work/yoke.gif"
size=$(wc -c <"$work/yoke.gif")
if ((size > largest)); then
  echo "The GIF takes $size bytes, over the limit of $largest; shorten it." >&2
  exit 1
fi
mv "$work/yoke.gif" "$gif"
echo "Wrote $gif, of $size bytes."
