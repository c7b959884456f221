name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    container:
      image: debian:12
      # ThreadSanitizer has to turn address randomization off.
      options: --security-opt seccomp=unconfined
    timeout-minutes: 45
    env:
      TIMEID_VECTORS: none  # they are not in the repository
    steps:
      - name: Install what the actions need
        run: apt-get update && apt-get install -y bzip2 ca-certificates curl git
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0  # the upgrade check builds the releases
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: git config --global --add safe.directory '*' && .ci/run

  alpine:
    runs-on: ubuntu-latest
    container: postgres:19-alpine
    steps:
      - run: apk add boost-dev diffutils g++ git icu-dev make openssl-dev
      - uses: actions/checkout@v4
      - run: make -j4 install
      - run: gosu postgres initdb && gosu postgres pg_ctl -l /tmp/log start
      - run: make installcheck PGUSER=postgres || { cat regression.diffs; exit 1; }

  macos:
    runs-on: macos-latest
    steps:
      - uses: actions/checkout@v4
      - run: brew install boost openssl@3 postgresql@19
      - run: echo "$(brew --prefix postgresql@19)/bin" >>"$GITHUB_PATH"
      - run: CPATH="$(brew --prefix boost)/include" make -j4 install
      - run: initdb "$RUNNER_TEMP/data" && pg_ctl -D "$RUNNER_TEMP/data" -l "$RUNNER_TEMP/log" start
      - run: make installcheck || { cat regression.diffs; exit 1; }
