name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  check:
    name: make ${{ matrix.target }}
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        target: [lint, test, demo]
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/setup
      - run: make ${{ matrix.target }}
