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
      rules:
        science:
          files:
            - "**/internal/{bayes,belief,classify,fusion,ingest,nsga,testbed}/**"
          deny:
            - { pkg: net/http, desc: the science knows no HTTP }
            - { pkg: database/sql, desc: the science knows no SQL }
            - { pkg: github.com/nats-io, desc: the science knows no NATS }
            - { pkg: credence/internal/pipelines, desc: imports point towards the science }
        below-services:
          files:
            - "**/internal/{bayes,belief,classify,fusion,ingest,nsga,testbed,pipelines}/**"
          deny:
            - { pkg: credence/internal/db, desc: only the server and its services store things }
            - { pkg: credence/internal/blob, desc: only the server and its services store things }
            - { pkg: credence/internal/jobs, desc: imports point towards the science }
            - { pkg: credence/internal/auth, desc: imports point towards the science }
        below-server:
          files:
            - "**/internal/**"
            - "!**/internal/server/**"
          deny:
            - { pkg: credence/internal/server, desc: only the command imports the server }
            - { pkg: credence/web, desc: only the server draws pages }
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
