name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  # The whole suite, on the system where it is known to pass.
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    container:
      image: debian:12
      options: --init --shm-size=2g
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v5
      - run: git config --global --add safe.directory "$PWD"
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: .ci/run

  # The tests that start a browser assume Linux. These systems get the others, and one page in the runner's Chrome.
  others:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      CGO_ENABLED: "0"
    steps:
      - run: git config --global core.autocrlf false # Tests compare files byte for byte.
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Test what needs no browser, shell or Unix file modes
        run: >-
          go test ./agent/{event,extract,salvage} ./cdp/devlog ./launcher/keeper ./llm ./llm/{catalog,contract,openai,wire}
          ./internal/{approval,config,logins,mcp,practice,redact,safetext,store,textfile,tokens}
      - name: Test what needs Unix too
        if: runner.os == 'macOS'
        run: go test ./agent/gate ./internal/{models,paths,service} ./llm/keys ./skills ./tui
      - run: go install .
      - name: Drive a page
        run: scripts/smoke.sh

  dist:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # The version comes from the tags.
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: make dist
      - name: Drive a page with the installed package
        run: sudo dpkg -i dist/yoke_*_amd64.deb && scripts/smoke.sh
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist
