#!/usr/bin/env bash
# Installs whatever a make target needs and the machine lacks, saying so first.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/packages.sh
. scripts/packages.sh
PATH=$tools/bin:$PATH

gitea_version=1.25.5
golangci_version=2.12.2
actionlint_version=1.7.12

# Any of the browsers that yoke drives will do for a person. On WSL it cannot start Windows's own.
have_browser() {
  [ -n "${YOKE_CHROME:-}" ] ||
    have chromium chromium-browser google-chrome google-chrome-stable microsoft-edge brave-browser brave \
      /Applications/{"Google Chrome","Chromium","Microsoft Edge","Brave Browser"}.app/Contents/MacOS/*
}

install_chromium() {
  # Debian packs apart the helper that Chromium needs where user namespaces are closed, as in a container.
  local sandbox=
  if grep -qsx ID=debian /etc/os-release; then sandbox=chromium-sandbox; fi
  from_system Chromium apt-get="chromium $sandbox fonts-liberation" dnf=chromium pacman=chromium zypper=chromium apk=chromium \
    brew="--cask google-chrome"
}

install_gitea() {
  if have_conda; then
    from_conda "gitea=$gitea_version" gitea
  elif have brew pacman; then
    from_system Gitea brew=gitea pacman=gitea
  else
    need curl
    from_url gitea "https://dl.gitea.com/gitea/$gitea_version/gitea-$gitea_version-linux-$(go env GOARCH)"
  fi
}

# need_linter PROGRAM VERSION PACKAGE installs a linter written in Go.
# Findings differ between versions, so another copy on the PATH will not do.
need_linter() {
  [ ! -e "$tools/$1-$2" ] || return 0
  if have_conda; then
    from_conda "$1=$2" "$1"
  else
    say "Building $1 $2 into $tools/bin"
    GOBIN=$tools/bin go install "$3@v$2"
  fi
  touch "$tools/$1-$2"
}

install_node() {
  if have_conda; then
    from_conda "nodejs>=22.13" node npm
  else
    from_system Node.js apt-get="nodejs npm" dnf="nodejs npm" pacman="nodejs npm" zypper=npm apk=npm brew=node
  fi
}

# Debian 12 has no package of it.
install_ruff() {
  if have_conda; then
    from_conda ruff ruff
    return
  fi
  python3 -c 'import ensurepip' 2>/dev/null || from_system Python apt-get=python3-venv {dnf,zypper,apk}=python3 {pacman,brew}=python
  say "Installing Ruff from PyPI into $tools/ruff"
  python3 -m venv "$tools/ruff"
  "$tools/ruff/bin/pip" install --quiet ruff
  ln -sf "$tools/ruff/bin/ruff" "$tools/bin/ruff"
}

# need installs a program whose package has its name everywhere.
need() { have "$1" || from_system "$1" {apt-get,dnf,pacman,zypper,apk,brew}="$1"; }

for_yoke() {
  local dir
  dir=$(path_dir)
  say "Installing yoke into $dir"
  if [ -w "$dir" ]; then install bin/yoke "$dir"; else as_root install bin/yoke "$dir"; fi
}

# Ollama is left to `yoke models setup`.
for_run() { have_browser || install_chromium; }

for_test() {
  [ -n "${YOKE_CHROME:-}" ] || have chromium chromium-browser google-chrome || install_chromium
  have Xvfb || from_system Xvfb apt-get=xvfb dnf=xorg-x11-server-Xvfb pacman=xorg-server-xvfb zypper=xorg-x11-server-Xvfb apk=xvfb brew=xorg-server
  need xdotool
  need tmux
  need git
  have gitea || install_gitea
}

for_dist() {
  [ "$(uname)" = Linux ] || fail "make dist needs GNU tar and dpkg-deb, so it runs only on Linux, where it builds for every system."
  need git
  need zip
  have dpkg-deb || from_system dpkg {dnf,pacman,zypper,apk}=dpkg
}

for_lint() {
  need_linter golangci-lint "$golangci_version" github.com/golangci/golangci-lint/v2/cmd/golangci-lint
  need_linter actionlint "$actionlint_version" github.com/rhysd/actionlint/cmd/actionlint
  have shellcheck || from_system ShellCheck {apt-get,pacman,apk,brew}=shellcheck {dnf,zypper}=ShellCheck
  have ruff || install_ruff
  have npm || install_node
  if [ ! node_modules/.package-lock.json -nt package-lock.json ]; then
    say "Installing eslint and TypeScript into node_modules"
    npm ci --no-audit --no-fund
  fi
}

for purpose in "${@:-none}"; do
  case $purpose in
    where) echo "$tools/bin" ;;
    yoke) for_yoke ;;
    run | test | lint | dist)
      mkdir -p "$tools/bin"
      "for_$purpose"
      ;;
    *) fail "usage: scripts/install.sh yoke|run|test|lint|dist|where..." ;;
  esac
done
