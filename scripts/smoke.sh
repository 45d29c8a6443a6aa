#!/usr/bin/env bash
# Checks that the yoke on the PATH starts a browser and clicks in it. It needs no model, Go or network.
set -euo pipefail

YOKE_HOME=$(mktemp -d)
export YOKE_HOME
trap 'yoke quit && rm -rf "$YOKE_HOME"' EXIT

yoke --version
yoke --headless go 'data:text/html,<button onclick="this.after(6*7)">Answer</button>'
yoke click button
yoke read | grep 42
