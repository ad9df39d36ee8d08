package evaluate

import (
	"testing"
	"time"

	"credence/internal/fusion"
)

func TestFingerprintFollowsWindowsAndLabelsAlone(t *testing.T) {
	of := func(length time.Duration, windows ...Judged) string {
		tally := Tally{Length: length}
		for _, w := range windows {
			tally.Add(w)
		}
		return tally.Fingerprint()
	}
	calm, attack := Judged{Start: 0}, Judged{Start: 10, Attack: true}
	const stored = "540872bafb3e311f"
	if got := of(10, calm, Judged{10, fusion.Verdict{Decision: fusion.Attack}, true}); got != stored || of(10, calm, attack) != stored {
		t.Errorf("got %s, where stored runs have %s", got, stored)
	}
	for i, other := range []string{
		of(5, calm, attack), of(10, attack), of(10, calm, Judged{Start: 20, Attack: true}), of(10, Judged{Attack: true}, Judged{Start: 10}),
	} {
		if other == stored {
			t.Errorf("case %d has the same fingerprint", i)
		}
	}
}
