package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"credence/internal/episode/simulate"
)

func learned(t *testing.T, command learnCommand) string {
	t.Helper()
	var out strings.Builder
	if err := command.Run(t.Context(), console{out: &out, err: io.Discard}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// piped returns the path of a pipe that gives the content once.
func piped(t *testing.T, content []byte) string {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { reader.Close() })
	go func() {
		defer writer.Close()
		_, _ = writer.Write(content) // a short write shows in the result
	}()
	return fmt.Sprint("/dev/fd/", reader.Fd())
}

func TestLearnReadsALogAsAFileAFolderOrAPipe(t *testing.T) {
	log := []byte("time,signature,source,destination\n")
	for _, a := range simulate.Utility(1)[:6000] {
		log = fmt.Appendf(log, "%d,%s,%s,%s\n", a.Time.Unix(), a.Signature, a.Source, a.Destination)
	}
	path, episodes := filepath.Join(t.TempDir(), "alerts.csv"), filepath.Join(t.TempDir(), "episodes.csv")
	if err := os.WriteFile(path, log, 0o600); err != nil {
		t.Fatal(err)
	}
	want := learned(t, learnCommand{Files: []string{path}, Algorithm: "auto", Episodes: episodes})
	if !strings.HasPrefix(want, "from,to,") || !strings.Contains(want, "\nMacro document fetches a payload,") {
		t.Fatalf("got %s", want)
	}
	others := []string{filepath.Dir(path)}
	if runtime.GOOS != "windows" {
		others = append(others, piped(t, log))
	}
	for _, other := range others {
		if got := learned(t, learnCommand{Files: []string{other}, Algorithm: "auto"}); got != want {
			t.Errorf("%s: got %s, want %s", other, got, want)
		}
	}
	pairs := func(file string) (list []string) {
		for line := range strings.Lines(learned(t, learnCommand{Files: []string{file}, Algorithm: "tabu"})) {
			list = append(list, strings.Join(strings.Split(line, ",")[:2], ">"))
		}
		return list
	}
	if got, want := fmt.Sprint(pairs(episodes)), fmt.Sprint(pairs(path)); got != want {
		t.Errorf("the saved episodes give %s, and their log %s", got, want)
	}
}
