version: 2
updates:
  - package-ecosystem: gomod
    # One pull request for all modules keeps their versions in step, so Kubernetes compiles once.
    directories: [/shared, /operators/*, /tools, /e2e, /tools/pinned/*]
    schedule:
      interval: weekly
    groups:
      go:
        patterns: ["*"]
  - package-ecosystem: github-actions
    directories: [/, /.github/actions/setup]
    schedule:
      interval: weekly
