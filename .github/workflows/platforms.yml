# The tests that need no Unix shell or GNU program. `.ci/run` runs all of them, on Linux.
name: platforms
on:
  pull_request:
  push: { branches: [main] }
permissions: { contents: read }
jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with: { persist-credentials: false }
      - run: cargo test --locked --no-fail-fast --lib --test layers --test portable
