name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: write
  packages: write
jobs:
  release:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/setup
      # The catalog's build runs opm for each architecture.
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - run: make test
      - name: Push the images, and publish the archives
        run: |
          export VERSION="${GITHUB_REF_NAME#v}" REGISTRY="ghcr.io/${GITHUB_REPOSITORY,,}"
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          make push
          make dist DIGESTS=dist/digests
          gh release create "$GITHUB_REF_NAME" --generate-notes dist/release/*
