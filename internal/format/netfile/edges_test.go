package netfile

import (
	"slices"
	"strings"
	"testing"
)

func TestSpellingsOfANodeAreOneNode(t *testing.T) {
	model, err := Read(t.Context(), File{"f", strings.NewReader("from,to\nScan,'=login\nSCAN,caf\u00e9\n=LOGIN,cafe\u0301\n")})
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, node := range model.Nodes {
		names = append(names, node.Name)
	}
	if want := []string{"Scan", "=login", "caf\u00e9"}; !slices.Equal(names, want) {
		t.Errorf("got %q, want %q", names, want)
	}
}
