version: "3"

# Without Task installed: go run github.com/go-task/task/v3/cmd/task@v3.54.0 TASK

tasks:
  run:
    desc: Start the dashboard
    cmd: go run ./cmd/web {{.CLI_ARGS}}

  generate:
    desc: Turn the templates into Go
    cmd: go tool templ generate

  build:
    desc: Build the binary
    env: { CGO_ENABLED: "0" }
    cmd: go build -trimpath -o credence{{exeExt}} ./cmd/web

  test:
    desc: Run every test
    cmd: go test ./...

  race:
    desc: Run the concurrent packages under the race detector
    cmd: bash .ci/race

  bench:
    desc: Measure accuracy and speed beside the peers
    cmd: go run -tags bench ./bench {{.CLI_ARGS}}

  lint:
    desc: Vet and lint all code
    cmd: bash .ci/lint

  dist:
    desc: Build an archive for each system, in dist/
    cmds:
      - for: { matrix: { OS: [linux, darwin, windows], ARCH: [amd64, arm64] } }
        task: archive
        vars: { OS: "{{.ITEM.OS}}", ARCH: "{{.ITEM.ARCH}}" }

  archive:
    internal: true
    vars:
      NAME: credence-{{.OS}}-{{.ARCH}}
      BINARY: dist/{{.NAME}}/credence{{if eq .OS "windows"}}.exe{{end}}
    cmds:
      - CGO_ENABLED=0 GOOS={{.OS}} GOARCH={{.ARCH}} go build -trimpath -ldflags=-s -o {{.BINARY}} ./cmd/web
      - >-
        git archive --prefix={{.NAME}}/ --add-file={{.BINARY}}
        -o dist/{{.NAME}}.{{if eq .OS "windows"}}zip{{else}}tar.gz{{end}}
        HEAD README.md CHANGELOG.md CONTRIBUTING.md docs examples ':(exclude,glob)**/*.go' web/static/lib/README.md web/static/lib/licences
      - rm -r dist/{{.NAME}}
