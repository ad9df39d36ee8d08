package fusing

import (
	"strings"
	"testing"
)

func TestABaselineSaysWhatItWatches(t *testing.T) {
	answer, legend := describeViews([]normalResult{{Location: "a", View: "pace"}, {Location: "a", View: "talk"}, {Location: "b", View: "talk"}})
	if answer != "The baseline watches 2 locations: who talks to whom, and how much they send." || strings.Count(legend, "” for ") != 2 {
		t.Errorf("got %q and %q", answer, legend)
	}
}

func TestASingleSourceIsNamedInASentence(t *testing.T) {
	var mean, master, relay contender
	mean.Rule, master.Rule, relay.Rule = "mean", "only master", "only relay"
	for want, simpler := range map[string][]contender{
		"is the source “master” alone":             {master, relay, mean},
		"With one source there is nothing to fuse": {mean, master},
	} {
		if got := compareWithSimpler(contender{}, simpler); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
