// Package e2e tests the built binary as users meet it: through a real browser,
// over HTTP and on the command line.
package e2e

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	_ "credence/internal/server" // so that a change to the product invalidates cached results
	"credence/internal/sharedtest"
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
	if output, err := exec.Command("go", "build", "-o", binary, "credence/cmd/web").CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "%v\n%s", err, output)
		return 1
	}
	return m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func example(name string) string { return filepath.Join(sharedtest.Repository(), "examples", name) }

func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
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
func command(t *testing.T, args ...string) sheet {
	t.Helper()
	stdout, stderr, err := tryCommand(t, args...)
	if err != nil {
		t.Fatalf("credence %v: %v\n%s", args, err, stderr)
	}
	return readSheet(stdout)
}

// sheet is a CSV file, header first.
type sheet [][]string

func readSheet(text string) sheet { return must(csv.NewReader(strings.NewReader(text)).ReadAll()) }

func (s sheet) column(name string) (cells []string) {
	at := slices.Index(s[0], name)
	if at < 0 {
		panic(fmt.Sprintf("no column %s in %v", name, s[0]))
	}
	for _, row := range s[1:] {
		cells = append(cells, row[at])
	}
	return cells
}

func (s sheet) number(row int, name string) float64 {
	return must(strconv.ParseFloat(s.column(name)[row], 64))
}

// timeless returns the sheet without the columns that may differ between runs.
func (s sheet) timeless() string {
	var text strings.Builder
	for _, row := range s {
		for i, cell := range row {
			if !strings.HasSuffix(s[0][i], "seconds") {
				text.WriteString(cell + ",")
			}
		}
		text.WriteString("\n")
	}
	return text.String()
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("want %q in:\n%.1500s", part, got)
		}
	}
}
