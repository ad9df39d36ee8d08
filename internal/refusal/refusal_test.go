package refusal

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"
)

func TestOnlyARefusalsTextIsShown(t *testing.T) {
	for _, c := range []struct {
		err    error
		code   Code
		reason string
	}{
		{nil, "", ""},
		{Wrap(nil), "", ""},
		{Join(nil, nil), "", ""},
		{errors.New("open /srv/secret"), "", ""},
		{fmt.Errorf("open /srv/secret: %w", Errorf("too short")), Invalid, "too short"},
		{errors.Join(io.EOF, Gone.Errorf("in the bin")), Gone, "in the bin"},
		{Errorf("a.csv: %w", TooLarge.Errorf("too large")), TooLarge, "a.csv: too large"},
		{Field("data", "%w", Gone.Errorf("in the bin")), Invalid, "data: in the bin"},
		{Join(Field("a", "is low"), nil, Join(Field("b", "is high"))), Invalid, "a: is low; b: is high"},
	} {
		if reason, refused := Reason(c.err); reason != c.reason || refused != (c.code != "") || CodeOf(c.err) != c.code {
			t.Errorf("%v: got %q with the code %q, want %q with %q", c.err, reason, CodeOf(c.err), c.reason, c.code)
		}
	}
}

func TestRenameLeavesTheOriginal(t *testing.T) {
	original := Join(Field("false_alerts", "%w", io.EOF), Field("seed", "is no number"))
	renamed := Rename(original, func(e *Error) { e.Label = "A label" })
	if got := All(original).ForPage(); got != "false_alerts: EOF; seed: is no number" {
		t.Errorf("the original reads %q", got)
	}
	if got := All(renamed).ForPage(); got != "A label: EOF; A label: is no number" || renamed.Error() != original.Error() {
		t.Errorf("the copy reads %q on a page, and %q elsewhere", got, renamed)
	}
	if !errors.Is(renamed, io.EOF) || !slices.Equal(All(renamed).Of("seed"), []string{"is no number"}) {
		t.Error("the copy lost a cause or a field")
	}
}
