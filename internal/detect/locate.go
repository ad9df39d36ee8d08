package detect

import (
	"fmt"
	"slices"
	"strings"

	"credence/internal/lists"
	"credence/internal/testbed"
	"credence/internal/testbed/features"
	"credence/internal/words"
)

// Locate returns the location of a bare capture or table: the one that is asked for, the only one, or the one in its name.
func (d *Detector) Locate(asked, name string, isCapture bool) (string, error) {
	var known []string
	if d.Baseline != nil {
		known = locationsOf(d.sitesFor(isCapture))
	} else {
		known = d.locations(func(t Trained) bool { return !t.Log && !t.ReadyMade && readsTraffic(t) == isCapture })
	}
	if len(known) == 0 {
		return "", fmt.Errorf("%s is a %s, and the detector learned from none", name, kindOfFile(isCapture))
	}
	named := lists.Where(known, func(location string) bool { return strings.Contains(words.Key(name), words.Key(location)) })
	switch spelled, found := words.Spelling(known, asked); {
	case found:
		return spelled, nil
	case asked == "" && len(known) == 1:
		return known[0], nil
	case asked == "" && len(named) == 1:
		return named[0], nil
	}
	return "", fmt.Errorf("give the location of %s, which is one of %s", name, strings.Join(known, ", "))
}

func readsTraffic(t Trained) bool {
	return len(t.Medians) == 0 && slices.ContainsFunc(features.Columns[:], func(f testbed.Feature) bool { return f.Name == t.Features[0] })
}
