package datasets

import (
	"fmt"
	"strings"
	"testing"

	"credence/internal/format/testbedfile"
)

func TestNumbersFollowScenariosAndFiles(t *testing.T) {
	var set Set
	// A scenario is its name and its files, and a file its path and its location.
	for _, step := range [][2]string{
		{"A x@1 x@2, B x@1", "[1 2] [[1 2] [3]]"},
		{"A x@1 x@9, Renamed x@1", "[1 2] [[1 2] [3]]"},
		{"A x@9, Renamed x@1", "[1 2] [[2] [3]]"},
		{"Renamed x@1", "[2] [[3]]"},
		{"Renamed x@1 y@1, A x@9", "[2 3] [[3 4] [5]]"},
	} {
		var next testbedfile.Manifest
		for written := range strings.SplitSeq(step[0], ", ") {
			words := strings.Fields(written)
			scenario := testbedfile.ManifestScenario{Name: words[0]}
			for _, file := range words[1:] {
				path, location, _ := strings.Cut(file, "@")
				scenario.Files = append(scenario.Files, testbedfile.ManifestFile{Path: path, Location: location})
			}
			next.Scenarios = append(next.Scenarios, scenario)
		}
		set = Set{Manifest: next, Numbers: set.numbersOf(next)}
		if got := fmt.Sprint(set.Numbers.Scenarios, set.Numbers.Files); got != step[1] {
			t.Errorf("%s: got %s, want %s", step[0], got, step[1])
		}
	}
}
