version: "2"
run:
  build-tags: [bench]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, intrange, lll, misspell, nilerr, revive, rowserrcheck, unconvert, unparam, usestdlibvars]
  settings:
    lll:
      line-length: 160
    misspell:
      locale: ""
    depguard:
      # docs/architecture.md draws the levels. Each rule keeps one level from all that lie below it.
      # A package that no level names is a leaf.
      rules:
        below-command:
          files: ["**/{internal,examples,web/static,web/templates}/**", "!$test", "!**/internal/site/**"]
          deny:
            - { pkg: credence/internal/site, desc: only the command and tests open a site }
        below-server:
          files: ["**/{internal,examples,web/static,web/templates}/**", &server "!**/internal/{server,site}/**"]
          deny:
            - { pkg: credence/internal/server, desc: &down imports point down the table in docs/architecture.md }
        below-pages:
          files: [&all "**/{internal,examples,web/static}/**", *server]
          deny:
            - { pkg: credence/web, desc: only the server draws pages }
        below-services:
          files: [*all, "**/web/templates/**", *server, &services "!**/internal/{runs,bundle,backup,monitor,workbench,datasets,jobs,library,auth,intake}/**"]
          deny:
            - { pkg: credence/internal/runs, desc: *down }
            - { pkg: credence/internal/bundle, desc: *down }
            - { pkg: credence/internal/backup, desc: *down }
            - { pkg: credence/internal/monitor, desc: *down }
            - { pkg: credence/internal/workbench, desc: *down }
            - { pkg: credence/internal/datasets, desc: *down }
            - { pkg: credence/internal/jobs, desc: *down }
            - { pkg: credence/internal/library, desc: *down }
            - { pkg: credence/internal/auth, desc: *down }
            - { pkg: credence/internal/intake, desc: *down }
        outside-storage:
          files: [*all, "**/web/templates/**", "!**/internal/server/*_test.go", "!**/internal/site/**", *services, &storage "!**/internal/{db,blob,hashzip}/**"]
          deny:
            - { pkg: credence/internal/db, desc: &stored only a service reaches what is stored }
            - { pkg: credence/internal/blob, desc: *stored }
            - { pkg: credence/internal/hashzip, desc: *stored }
            - { pkg: database/sql, desc: *stored }
            - { pkg: github.com/nats-io, desc: *stored }
        below-kinds:
          files: [*all, "**/web/templates/**", *server, *services, "!**/internal/pipelines/**", "!**/internal/compare/*_test.go"]
          deny:
            - { pkg: credence/internal/pipelines, desc: *down }
        below-experiments:
          files: [*all, *server, *services, &experiments "!**/internal/{pipelines,compare,asking,calculator,view,experiment,report,method}/**"]
          deny:
            - { pkg: credence/internal/compare, desc: *down }
            - { pkg: credence/internal/asking, desc: *down }
            - { pkg: credence/internal/calculator, desc: *down }
            - { pkg: credence/internal/view, desc: *down }
            - { pkg: credence/internal/experiment, desc: *down }
            - { pkg: credence/internal/report, desc: *down }
            - { pkg: credence/internal/method, desc: *down }
        below-formats:
          files: [*all, "!$test", *server, *services, *storage, *experiments, &formats "!**/internal/format/**"]
          deny:
            - { pkg: credence/internal/format, desc: the science knows no file format }
        below-science:
          files: [*all, *server, *services, *experiments, *formats, "!**/examples/**", "!**/internal/{bayes,episode,evaluate,detect,fusion,belief,classify,nsga,testbed,traffic,unusual,triage,baseline}/**"]
          deny:
            - { pkg: credence/internal/bayes, desc: *down }
            - { pkg: credence/internal/episode, desc: *down }
            - { pkg: credence/internal/evaluate, desc: *down }
            - { pkg: credence/internal/detect, desc: *down }
            - { pkg: credence/internal/fusion, desc: *down }
            - { pkg: credence/internal/belief, desc: *down }
            - { pkg: credence/internal/classify, desc: *down }
            - { pkg: credence/internal/nsga, desc: *down }
            - { pkg: credence/internal/testbed, desc: *down }
            - { pkg: credence/internal/traffic, desc: *down }
            - { pkg: credence/internal/unusual, desc: *down }
            - { pkg: credence/internal/triage, desc: *down }
            - { pkg: credence/internal/baseline, desc: *down }
        no-http:
          files: [*all, "!$test", *server, *services]
          deny:
            - { pkg: net/http, desc: only the server and remote workers speak HTTP }
        no-labels:
          files: ["**/internal/{fusion,unusual,triage}/**"]
          deny:
            - { pkg: credence/internal/testbed, desc: fusing never sees a label }
  exclusions:
    presets: [std-error-handling]
    rules:
      # sitetest is the vocabulary of the tests that use it.
      - { linters: [revive, staticcheck], path: _test\.go, source: '\. "credence/internal/site/sitetest"' }
      # Go cannot wrap a struct tag.
      - { linters: [lll], source: '^\s+\w+ +[][*.\w]+ +`\w+:".*"`$' }
formatters:
  enable: [gofmt]
