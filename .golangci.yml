version: "2"

run:
  timeout: 30m
  build-tags: [integration, browser, soak]

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, funlen, misspell, nilerr, nolintlint, unconvert, usestdlibvars]
  settings:
    funlen: {lines: 70, statements: -1, ignore-comments: true}
    nolintlint: {require-explanation: true, require-specific: true}
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    depguard:
      # Each layer imports only those before it: spec, plan, eksops, store,
      # reconcile, then api, console and cli, then the sandbox.
      rules:
        spec:
          files: ["**/internal/spec/**", "!$test"]
          deny:
            - {pkg: github.com/eksward/eksward/internal, desc: spec is the first layer}
            - {pkg: github.com/aws, desc: spec is pure}
        plan:
          list-mode: lax
          files: ["**/internal/plan/**", "!$test"]
          allow: [github.com/eksward/eksward/internal/spec]
          deny:
            - {pkg: github.com/eksward/eksward/internal, desc: plan imports only spec}
            - {pkg: github.com/aws, desc: plan is pure}
            - {pkg: log, desc: plan is pure}
            - {pkg: math/rand, desc: plan is pure}
        eksops:
          list-mode: lax
          files: ["**/internal/eksops/**", "!$test"]
          allow: [github.com/eksward/eksward/internal/spec, github.com/eksward/eksward/internal/plan]
          deny:
            - {pkg: github.com/eksward/eksward/internal, desc: eksops imports only spec and plan}
        store:
          list-mode: lax
          files: ["**/internal/store/**", "!$test"]
          allow: [github.com/eksward/eksward/internal/spec, github.com/eksward/eksward/internal/plan]
          deny:
            - {pkg: github.com/eksward/eksward/internal, desc: store imports only spec and plan}
        handlers:
          files: ["**/internal/reconcile/**", "**/internal/api/**", "**/functions/**", "!$test"]
          deny:
            - {pkg: github.com/eksward/eksward/internal/sandbox, desc: no function links the sandbox}
            - {pkg: github.com/eksward/eksward/internal/cli, desc: no function links the CLI}
            - {pkg: github.com/eksward/eksward/internal/console, desc: no function links the console}
            - {pkg: github.com/eksward/eksward/infra/cdk, desc: no function links the CDK}
            - {pkg: github.com/aws/aws-cdk-go, desc: no function links the CDK}
        reconcile:
          files: ["**/internal/reconcile/**", "!$test"]
          deny:
            - {pkg: github.com/eksward/eksward/internal/api, desc: the API is a later layer}
        console:
          files: ["**/internal/console/**", "!$test"]
          deny:
            - {pkg: github.com/eksward/eksward/internal/sandbox, desc: only the CLI starts the sandbox}
        simulated-services:
          list-mode: lax
          files: ["**/internal/sandbox/*sim/**", "**/internal/sandbox/sim/**", "!$test"]
          allow: [github.com/eksward/eksward/internal/sandbox/]
          deny:
            - {pkg: github.com/eksward/eksward, desc: the simulated services import no product code}
  exclusions:
    rules:
      - {path: _test\.go, linters: [funlen]}

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]
