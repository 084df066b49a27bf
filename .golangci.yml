version: "2"

run:
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - forbidigo
    - funlen
    - ginkgolinter
    - gocognit
    - gocritic
    - intrange
    - loggercheck
    - makezero
    - misspell
    - modernize
    - nilerr
    - noctx
    - nolintlint
    - predeclared
    - revive
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      rules:
        libraries:
          files: ["**/operators/*/pkg/**", "**/operators/*/api/**", "!$test"]
          deny:
            - pkg: k8s.io/kubernetes
              desc: importers would need a replace line for each of its staging modules
        shipped:
          files: ["**/operators/*/cmd/**", "**/operators/*/pkg/**", "**/operators/*/api/**", "!$test"]
          deny:
            - pkg: github.com/nodeworks-operators/nodeworks/shared/testenv
              desc: no shipped binary links test code
    exhaustive:
      default-signifies-exhaustive: true
    forbidigo:
      forbid:
        - pattern: ControllerManagedBy
          msg: use operator.NewController, whose retries do not slow to one in 17 minutes
    funlen:
      lines: 80
      statements: 50
    gocognit:
      min-complexity: 25
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      enable-default-rules: true
      rules:
        - name: dot-imports
          arguments:
            - allowedPackages: [github.com/onsi/gomega, github.com/onsi/gomega/gstruct, github.com/onsi/ginkgo/v2]
    staticcheck:
      dot-import-whitelist: [github.com/onsi/gomega, github.com/onsi/gomega/gstruct, github.com/onsi/ginkgo/v2]
    thelper:
      tb:
        name: false
  exclusions:
    presets: [std-error-handling]
    rules:
      # A table of cases is long without being hard to follow.
      - path: _test\.go
        linters: [funlen]
      - path: shared/operator/.*_test\.go
        linters: [forbidigo]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gci, gofumpt]
  settings:
    gci:
      sections: [standard, default, prefix(github.com/nodeworks-operators/nodeworks)]
