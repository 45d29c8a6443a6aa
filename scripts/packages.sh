# shellcheck shell=bash
# The ways in which install.sh gets a program.

# Root's home is closed to other users, and the tests run Gitea as one.
if [ "$(id -u)" = 0 ]; then
  tools=${YOKE_TOOLS:-/var/cache/yoke-tools}
else
  tools=${YOKE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/yoke-tools}
fi

say() { printf '%s\n' "$*" >&2; }

fail() {
  say "$@"
  exit 1
}

# first prints the first of its arguments that is a command, and fails if none is.
first() {
  local name
  for name; do
    if command -v "$name" >/dev/null; then
      echo "$name"
      return
    fi
  done
  return 1
}

have() { first "$@" >/dev/null; }

as_root() {
  if [ "$(id -u)" = 0 ]; then
    "$@"
  else
    have sudo || fail "This needs root, and there is no sudo. Run it as root, then try again: $*"
    sudo "$@"
  fi
}

# from_system WHAT MANAGER=PACKAGES... installs with the system's package manager.
from_system() {
  local what=$1 manager choice packages=()
  shift
  manager=$(first apt-get dnf pacman zypper apk brew) || manager=none
  for choice; do
    if [ "${choice%%=*}" = "$manager" ]; then read -ra packages <<<"${choice#*=}"; fi
  done
  [ ${#packages[@]} -gt 0 ] || fail "$what is missing, and this script knows no package for it here. Install it, then try again."
  say "Installing $what with $manager: ${packages[*]}"
  case $manager in
    apt-get)
      [ -n "${apt_updated:-}" ] || as_root apt-get update -qq
      apt_updated=yes
      as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -q --no-install-recommends "${packages[@]}"
      ;;
    dnf | zypper) as_root "$manager" install -y "${packages[@]}" ;;
    pacman) as_root pacman -S --needed --noconfirm "${packages[@]}" ;;
    apk) as_root apk add "${packages[@]}" ;;
    brew) brew install "${packages[@]}" ;;
  esac
}

have_conda() { have micromamba mamba conda; }

# from_conda SPEC PROGRAM... installs a conda-forge package, and links its programs.
from_conda() {
  local spec=$1 prefix="$tools/$2" program
  shift
  say "Installing $spec from conda-forge into $prefix"
  rm -rf "$prefix"
  "$(first micromamba mamba conda)" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$spec"
  for program; do ln -sf "$prefix/bin/$program" "$tools/bin/$program"; done
}

# from_url PROGRAM URL installs a single executable from its makers.
from_url() {
  say "Installing $1 from $2 into $tools/bin"
  curl --fail --location --progress-bar --output "$tools/$1.part" "$2"
  chmod +x "$tools/$1.part"
  mv "$tools/$1.part" "$tools/bin/$1"
}

# path_dir prints a usual folder for programs that is on the PATH, preferring one of the user's own.
path_dir() {
  local dir
  for dir in "$(go env GOBIN)" "$HOME/.local/bin" "$(go env GOPATH)/bin" "$HOME/bin" /opt/homebrew/bin; do
    if [[ -n $dir && :$PATH: == *":$dir:"* ]] && mkdir -p "$dir" 2>/dev/null && [ -w "$dir" ]; then
      echo "$dir"
      return
    fi
  done
  echo /usr/local/bin
}
