package baseline

import (
	"strings"
	"testing"
)

func TestACounterIsNotCalledConstant(t *testing.T) {
	signals := Signals{List: []Signal{{Title: "run", Counts: true}, {Title: "mode"}}}
	if got := signals.limitsSummary(); !strings.Contains(got, "Constant: mode.") || !strings.Contains(got, "increase: run.") {
		t.Errorf("got %q", got)
	}
}
