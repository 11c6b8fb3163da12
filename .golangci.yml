version: "2"

run:
  tests: true
  build-tags: [integration, e2e, soak, simulate, bench, dist]

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    depguard:
      rules:
        decide-steps:
          list-mode: lax
          files:
            - "**/internal/dns/claim/**"
            - "**/internal/dns/plan/**"
            - "**/internal/dns/record/**"
            - "**/internal/ingress/{plan,service,workload}/**"
            - "**/internal/routing/**"
            - "**/internal/policy/admission/**"
            - "**/internal/policy/plan/**"
            - "**/internal/clusterdns/{corefile,plan}/**"
            - "**/internal/router/{haproxy,bgp,plan}/**"
          deny:
            - pkg: k8s.io/client-go
              desc: a decide step is a pure function of what was read
            - pkg: sigs.k8s.io/controller-runtime
              desc: a decide step is a pure function of what was read
            - pkg: net/http
              desc: a decide step is a pure function of what was read
    errcheck:
      exclude-functions:
        # Nothing useful can be done when printing fails, or closing what was only read.
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        - (io.ReadCloser).Close
    revive:
      rules:
        - name: blank-imports
        - name: context-as-argument
          arguments:
            - allowTypesBefore: "*testing.T,*testing.B,testing.TB"
        - name: context-keys-type
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: errorf
        - name: exported
          arguments: [disableChecksOnMethods]
        - name: increment-decrement
        - name: indent-error-flow
        - name: package-comments
        - name: range
        - name: receiver-naming
        - name: redefines-builtin-id
        - name: superfluous-else
        - name: time-naming
        - name: unreachable-code
        - name: var-declaration
  exclusions:
    rules:
      # Its replies are in memory, and it drops many on purpose.
      - path: test/simulate/
        linters: [bodyclose]

formatters:
  enable:
    - gofumpt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
