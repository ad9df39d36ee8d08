version: "2"
run:
  build-tags: [bench]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, intrange, misspell, nilerr, revive, rowserrcheck, unconvert, unparam, usestdlibvars]
  settings:
    misspell:
      locale: ""
    depguard:
      # Each level names what it may import of this module; docs/architecture.md
      # draws the levels. A package that no level names is a leaf.
      rules:
        leaves:
          files:
            - "**/{internal,examples,web/static}/**"
            - "!**/internal/{bayes,belief,classify,episode,fusion,ingest,nsga,testbed,pipelines}/**"
            - "!**/internal/{db,auth,jobs,workbench,datasets,bundle,backup,hashzip,server}/**"
          deny:
            - { pkg: credence/, desc: a leaf imports nothing of this module }
        storage:
          files: ["**/internal/db/**"]
          list-mode: lax
          allow: [credence/internal/tabular]
          deny: &upwards
            - { pkg: credence/, desc: imports point down the table in docs/architecture.md }
        science:
          files: ["**/internal/{bayes,belief,classify,episode,fusion,ingest,nsga,testbed}/**"]
          list-mode: lax
          allow: [credence/internal/bayes, credence/internal/belief, credence/internal/classify, credence/internal/episode, credence/internal/fusion,
            credence/internal/ingest, credence/internal/nsga, credence/internal/testbed,
            credence/internal/memo, credence/internal/omission, credence/internal/parallel,
            credence/internal/seed, credence/internal/sharedtest, credence/internal/tabular, credence/internal/words]
          deny: *upwards
        experiments:
          files: ["**/internal/pipelines/**"]
          list-mode: lax
          allow: [credence/internal/pipelines, credence/examples,
            credence/internal/bayes, credence/internal/belief, credence/internal/classify, credence/internal/episode, credence/internal/fusion,
            credence/internal/ingest, credence/internal/nsga, credence/internal/testbed,
            credence/internal/memo, credence/internal/omission, credence/internal/parallel,
            credence/internal/seed, credence/internal/sharedtest, credence/internal/tabular, credence/internal/words]
          deny: *upwards
        no-plumbing:
          files: ["**/internal/{bayes,belief,classify,episode,fusion,ingest,nsga,testbed,pipelines}/**"]
          deny:
            - { pkg: net/http, desc: the science and the experiments know no HTTP }
            - { pkg: database/sql, desc: the science and the experiments know no SQL }
            - { pkg: github.com/nats-io, desc: the science and the experiments know no NATS }
        accounts:
          files: ["**/internal/auth/**"]
          list-mode: lax
          allow: [credence/internal/db, credence/internal/stale]
          deny: *upwards
        below-jobs:
          files: ["**/internal/{workbench,datasets}/**"]
          deny:
            - { pkg: credence/internal/jobs, desc: the libraries run no trials }
        below-libraries:
          files: ["**/internal/jobs/**"]
          deny:
            - { pkg: credence/internal/workbench, desc: the runner knows no library }
            - { pkg: credence/internal/datasets, desc: the runner knows no library }
        below-archives:
          files: ["**/internal/{jobs,workbench,datasets}/**"]
          deny:
            - { pkg: credence/internal/bundle, desc: archives stand on the services }
            - { pkg: credence/internal/backup, desc: archives stand on the services }
        below-pages:
          files: ["**/internal/{jobs,workbench,datasets,bundle,backup}/**"]
          deny:
            - { pkg: credence/web, desc: only the server draws pages }
        below-server:
          files: ["**/{internal/jobs,internal/workbench,internal/datasets,internal/bundle,internal/backup,web/templates}/**"]
          deny:
            - { pkg: credence/internal/server, desc: only the command imports the server }
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
