#!/usr/bin/env bash
# Builds a release in dist/: scripts/dist.sh VERSION OS/ARCH...
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022

version=$1
shift
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

# Every file bears the commit's time, so that a commit always packs to the same bytes.
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}
export SOURCE_DATE_EPOCH TZ=UTC LC_ALL=C

# debian_version spells the version so that dpkg orders it: v1.2.0-rc1, v1.2.0, v1.2.0-3-g1a2b3c4.
debian_version() {
  if [[ $version =~ ^v?[0-9]+\. ]]; then
    sed -E 's/^v//; s/-([0-9]+)-g/+\1.g/; s/-dirty$/+dirty/; s/-/~/g' <<<"$version"
  else
    echo "0~$(date -d "@$SOURCE_DATE_EPOCH" +%Y%m%d%H%M%S).${version//-/+}"
  fi
}

# notices prints the licences of what is linked into the binary for GOOS and GOARCH.
notices() {
  local module dir file
  {
    echo "Go $(go env GOROOT)"
    CGO_ENABLED=0 go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}} {{.Dir}}{{end}}{{end}}' . | sort -u
  } | while read -r module dir; do
    find "$dir/" -maxdepth 1 -type f -iregex '.*/\(licen[cs]e\|copying\|notice\)[^/]*' | sort | while read -r file; do
      printf '\n==== %s: %s ====\n\n' "$module" "${file##*/}"
      cat "$file"
    done
  done
}

# archive packs a folder of the stage.
archive() {
  find "$stage/$1" -exec touch -d "@$SOURCE_DATE_EPOCH" {} +
  if [[ $1 == *_windows_* ]]; then
    (cd "$stage" && find "$1" | sort | zip -qX - -@) >"dist/$1.zip"
  else
    tar -C "$stage" --sort=name --owner=0 --group=0 --numeric-owner -c "$1" | gzip -n >"dist/$1.tar.gz"
  fi
}

# deb FOLDER ARCH packs the same files where Debian keeps them.
deb() {
  local from=$stage/$1 root=$stage/$1.deb
  local share=$root/usr/share
  install -D "$from/yoke" "$root/usr/bin/yoke"
  install -Dm644 -t "$share/man/man1" "$from"/man/*
  gzip -9n "$share"/man/man1/*
  install -Dm644 "$from/completions/yoke.bash" "$share/bash-completion/completions/yoke"
  install -Dm644 -t "$share/zsh/vendor-completions" "$from/completions/_yoke"
  install -Dm644 -t "$share/fish/vendor_completions.d" "$from/completions/yoke.fish"
  mkdir -p "$share/doc/yoke" "$root/DEBIAN"
  cp -r "$from"/*.md "$from/docs" "$share/doc/yoke"
  cat "$from/LICENSE" "$from/NOTICES" >"$share/doc/yoke/copyright"
  (cd "$root" && find usr -type f | sort | xargs -d '\n' md5sum >DEBIAN/md5sums)
  cat >"$root/DEBIAN/control" <<END
Package: yoke
Version: $(debian_version)
Architecture: $2
Maintainer: The yoke authors
Installed-Size: $(du -sk --apparent-size "$root/usr" | cut -f1)
Depends: ca-certificates
Recommends: chromium | chromium-browser | google-chrome-stable | microsoft-edge-stable | brave-browser
Section: web
Priority: optional
Description: browser copilot for the terminal
 Say what you want done, and watch a language model do it in a Chromium
 browser. Scripts and other agents can drive the same browser.
END
  # gzip: every dpkg reads it, and xz takes a minute over the binary.
  dpkg-deb --root-owner-group -Zgzip -z6 --build "$root" dist
}

rm -rf dist
mkdir dist "$stage/common"
# The binary's own flags, so that the two share compiled packages.
CGO_ENABLED=0 go run -trimpath ./internal/manual "$version" "$stage/common"
cp -r LICENSE ./*.md docs "$stage/common"
chmod -R u=rwX,go=rX "$stage/common"

for platform; do
  os=${platform%/*} arch=${platform#*/}
  name=yoke_${version#v}_${os}_$arch
  cp -r "$stage/common" "$stage/$name"
  # Given a folder, go build names the binary as its system expects.
  GOOS=$os GOARCH=$arch make --no-print-directory build VERSION="$version" BINARY="$stage/$name/"
  GOOS=$os GOARCH=$arch notices >"$stage/$name/NOTICES"
  archive "$name"
  if [ "$os" = linux ]; then deb "$name" "$arch"; fi
done

(cd dist && sha256sum yoke_* | tee SHA256SUMS)
