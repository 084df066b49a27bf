name: Set up
description: Installs Go, and restores the programs that make builds from pinned modules.
runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version-file: go.work
        check-latest: true
        cache-dependency-path: "**/go.sum"
    - uses: actions/cache@v4
      with:
        path: ~/.cache/nodeworks
        key: pinned-${{ github.job }}-${{ strategy.job-index }}-${{ hashFiles('tools/pinned/*/go.sum') }}
