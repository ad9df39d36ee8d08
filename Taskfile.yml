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
    cmd: go test -race ./internal/jobs/... ./internal/pipelines/... ./internal/bayes/learn/... ./internal/testbed

  bench:
    desc: Measure accuracy and speed beside the peers
    cmd: go run ./bench {{.CLI_ARGS}}

  lint:
    desc: Vet and lint all code
    cmds:
      - go vet ./...
      - go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0 run --allow-parallel-runners
