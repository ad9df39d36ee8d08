package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestOneLabelledTableIsEvaluated(t *testing.T) {
	t.Parallel()
	text := "proto,bytes,kind\n"
	for row := range 200 {
		text += fmt.Sprintf("%s,%d,%s\n", []string{"tcp", "udp"}[row%2], row%3/2*100+row%47, []string{"<fine>", "<fine>", "dos"}[row%3])
	}
	path := filepath.Join(t.TempDir(), "flows.csv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	s := startServer(t)
	b := signIn(t, s)
	b.open(s.Base + "datasets")
	b.upload("#create-table [type=file]", path)
	b.read("#readiness", "choose the label column")
	b.fill("#roles [name=label]", "kind")
	b.read("#readiness", "which labels are normal")
	b.settled()
	b.click(`#normal [value="<fine>"]`)
	b.read("#table", "each row is judged alone")
	b.click("#run-fusion")
	b.click("#submit")
	b.see(finished)
	b.read("main", "0 of 200 rows wrong")
	b.read("#inspect", "Rows of block 1")
}
