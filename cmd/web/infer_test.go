package main

import (
	"io"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"credence/internal/sharedtest"

	. "credence/internal/site/sitetest"
)

func inferred(t *testing.T, args ...string) (string, error) {
	var out strings.Builder
	command, err := newParser(t.Context(), console{out: &out, err: io.Discard}).Parse(append([]string{"infer"}, args...))
	if err == nil {
		err = command.Run()
	}
	return out.String(), err
}

// posteriors runs credence infer, and keys its rows by NODE=STATE.
func posteriors(t *testing.T, args ...string) map[string]float64 {
	t.Helper()
	stdout, err := inferred(t, args...)
	if err != nil {
		t.Fatal(err)
	}
	rows := ReadSheet(stdout)
	if strings.Join(rows[0], ",") != "node,state,probability" || len(rows) < 3 {
		t.Fatalf("got %v", rows)
	}
	result, sums := map[string]float64{}, map[string]float64{}
	for i, row := range rows[1:] {
		p := rows.Number(i, "probability")
		result[row[0]+"="+row[1]] = p
		sums[row[0]] += p
	}
	for node, sum := range sums {
		if !(math.Abs(sum-1) < 1e-9) {
			t.Errorf("the states of %s sum to %v", node, sum)
		}
	}
	return result
}

func TestInferAnswersForEverySharedGraph(t *testing.T) {
	t.Parallel()
	for _, pattern := range []string{"networks/*", "mulval/*", "mulval/*/*"} {
		for _, path := range SharedFiles(t, pattern) {
			t.Run(filepath.Base(path), func(t *testing.T) {
				// MulVAL's names hold commas, at which the flag must not split.
				observed := ""
				for claim, p := range posteriors(t, path) {
					if p > 0.01 && p < 0.99 {
						observed = max(observed, claim)
					}
				}
				if got := posteriors(t, path, "--evidence", observed)[observed]; got != 1 {
					t.Errorf("%s has probability %v once observed", observed, got)
				}
			})
		}
	}
}

func TestInferAgreesOnBothDogFiles(t *testing.T) {
	t.Parallel()
	ask := func(file, evidence string) map[string]float64 {
		return posteriors(t, sharedtest.Path(t, "files", "networks", file), "--evidence", evidence)
	}
	got, want := ask("javabayes_dog.bif", "hear_bark=true~0.9"), ask("agrum_dog.bifxml", "hear-bark=true~0.9")
	for claim, p := range want {
		if claim = strings.ReplaceAll(claim, "-", "_"); math.Abs(got[claim]-p) > 1e-9 {
			t.Errorf("%s: %v and %v", claim, got[claim], p)
		}
	}
}
