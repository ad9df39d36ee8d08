package duration

import "testing"

func TestWhatIsReadIsWrittenInShort(t *testing.T) {
	for text, want := range map[string]string{
		"": "0s", "0": "0s", "6h0m0s": "6h", "1 H 30 M": "1h30m", "-1.5s": "-1.5s", "90s": "1m30s", "10m": "10m", "3610s": "1h0m10s", "10ms": "10ms",
	} {
		if got, err := Parse(text); err != nil || got.String() != want {
			t.Errorf("%q gives %v, %v; want %s", text, got, err, want)
		}
	}
}

// An offset of -5 more likely means hours than seconds.
func TestANumberNeedsItsUnit(t *testing.T) {
	for _, text := range []string{"-5", "soon", "1d", "9999999h"} {
		if got, err := Parse(text); err == nil {
			t.Errorf("%q gives %v", text, got)
		}
	}
}
