// Package e2e tests the built binary as users meet it: through a real browser,
// over HTTP and on the command line.
package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	_ "credence/internal/server" // so that a change to the product invalidates cached results

	. "credence/internal/site/sitetest"
)

var binary string

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == asMethod {
		actAsMethod(os.Args[2:])
		return
	}
	os.Exit(buildAndRun(m))
}

func buildAndRun(m *testing.M) int {
	folder, err := os.MkdirTemp("", "credence-e2e")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(folder)
	binary = filepath.Join(folder, "credence.exe")
	if output, err := exec.Command("go", "build", "-ldflags=-s", "-o", binary, "credence/cmd/web").CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "%v\n%s", err, output)
		return 1
	}
	defer func() { stopChromium() }()
	return m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// tryCommand runs the binary to its end.
func tryCommand(t *testing.T, args ...string) (stdout, stderr string, err error) {
	var out, messages bytes.Buffer
	command := exec.CommandContext(t.Context(), binary, args...)
	command.Stdout, command.Stderr = &out, &messages
	err = command.Run()
	return out.String(), messages.String(), err
}

// command runs the binary, which must succeed, and reads its CSV.
func command(t *testing.T, args ...string) Sheet {
	t.Helper()
	stdout, stderr, err := tryCommand(t, args...)
	if err != nil {
		t.Fatalf("credence %v: %v\n%s", args, err, stderr)
	}
	return ReadSheet(stdout)
}
