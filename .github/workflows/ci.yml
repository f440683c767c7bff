name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    # The versions of clang and its tools that the scripts name are Debian 12's. It has no CUDA toolkit, so this
    # checks the build without one.
    container: debian:12
    timeout-minutes: 90
    env:
      CCACHE_DIR: /var/cache/ccache
    steps:
      - run: apt-get update -qq && apt-get install -y -qq --no-install-recommends ca-certificates git zstd
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/cache@v4
        with:
          path: /var/cache/ccache
          key: ccache-${{ github.sha }}
          restore-keys: ccache-
      - run: .ci/run
