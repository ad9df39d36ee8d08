package report

import (
	"fmt"
)

// Finding is what a run says of a claim.
type Finding string

// The findings.
const (
	Holds   Finding = "holds"
	Fails   Finding = "does not hold"
	Unclear Finding = "unclear"
)

// Verdict is one claim of a paper, judged by a run.
type Verdict struct {
	Claim    string  `json:"claim" label:"The paper's claim"`
	Finding  Finding `json:"verdict" label:"Verdict"`
	Evidence string  `json:"evidence" label:"Evidence from this run"`
}

// Positive judges the claim that every one of the estimates is above zero.
func Positive(estimates ...Estimate) Finding {
	finding := Holds
	for _, e := range estimates {
		if e.High <= 0 {
			return Fails
		}
		if !(e.Low > 0) {
			finding = Unclear
		}
	}
	return finding
}

// Less returns the estimate less a number.
func (e Estimate) Less(x float64) Estimate {
	return Estimate{Value: e.Value - x, Low: e.Low - x, High: e.High - x}
}

// Between judges the claim that an estimate lies within two bounds.
func Between(e Estimate, low, high float64) Finding {
	return Positive(e.Less(low), Estimate{Value: high - e.Value, Low: high - e.High, High: high - e.Low})
}

// Tally reads as "5 of 8 claims hold (2 failed, 1 unclear)".
func Tally(verdicts []Verdict) string {
	counts := map[Finding]int{}
	for _, verdict := range verdicts {
		counts[verdict.Finding]++
	}
	verb := "hold"
	if counts[Holds] == 1 {
		verb = "holds"
	}
	return fmt.Sprintf("%d of %s %s (%d failed, %d unclear)", counts[Holds], Count(len(verdicts), "claim"), verb, counts[Fails], counts[Unclear])
}
