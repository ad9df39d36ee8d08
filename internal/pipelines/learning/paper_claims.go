package learning

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"credence/internal/lists"
	"credence/internal/report"
)

func repeatOf(r sweepRow) int { return r.Trial.Repeat }

// difference returns the mean of a measure over a, less that over b. Repeats
// share no graph, so any two selections can be compared repeat by repeat.
func difference(a, b selection, of measure) report.Estimate {
	return report.PairedDifference(a, b, repeatOf, of)
}

// logSeconds is safe from a clock too coarse to see a trial.
func logSeconds(r sweepRow) float64 { return math.Log(max(r.Result.Seconds, 1e-7)) }

func ratio(logs report.Estimate) report.Estimate {
	return report.Estimate{Value: math.Exp(logs.Value), Low: math.Exp(logs.Low), High: math.Exp(logs.High)}
}

// typicalSeconds is the one mean of times on all pages: the geometric, as one pause of
// the machine would swamp an arithmetic mean of short times.
func typicalSeconds(rows []sweepRow) report.Estimate { return ratio(estimate(rows, logSeconds)) }

// timeExponent returns the slope of log time against log size.
func timeExponent(rows selection) report.Estimate {
	return report.MeanOf(lists.GroupBy(rows.samples(paperSamples).inFigures(), repeatOf), func(repeat lists.Group[int, sweepRow]) float64 {
		sizes := lists.Map(repeat.Items, func(r sweepRow) float64 { return math.Log(float64(r.Trial.Nodes)) })
		_, slope := stat.LinearRegression(sizes, lists.Map(repeat.Items, logSeconds), nil, false)
		return slope
	})
}

func judgePaper(rows selection, protocol string) (verdicts []report.Verdict) {
	claim := func(text string, finding report.Finding, evidence string, figures ...any) {
		verdicts = append(verdicts, report.Verdict{Claim: text, Finding: finding, Evidence: fmt.Sprintf(evidence, figures...)})
	}
	sparse, dense := slices.Min(paperDensities), slices.Max(paperDensities)
	usual := rows.samples(paperSamples).inFigures()
	k2, tree, chain, pc := usual.learner("k2"), usual.learner("chow-liu"), usual.learner("mcmc"), usual.learner("pc")

	overTree := difference(k2.nodes(paperNodes), tree.nodes(paperNodes), accuracy)
	overChain := difference(k2.nodes(paperNodes), chain.nodes(paperNodes), accuracy)
	claim("K2 is more accurate than Chow-Liu and MCMC.", report.Positive(overTree, overChain),
		"At N = 10 it leads Chow-Liu by %s and MCMC by %s.", overTree, overChain)
	second := difference(tree.nodes(paperNodes), chain.nodes(paperNodes), accuracy)
	claim("Chow-Liu is more accurate than MCMC.", report.Positive(second), "At N = 10 its accuracy minus MCMC's is %s.", second)

	lowest, empty := report.Estimate{Value: math.Inf(1)}, 0.0
	var margins []report.Estimate
	for _, cell := range lists.GroupBy(rows.asPublished(protocol, "k2"), func(r sweepRow) [2]int { return [2]int{r.Trial.Nodes, r.Trial.MaxParents} }) {
		mean := estimate(cell.Items, accuracy)
		if margins = append(margins, mean.Less(0.8)); mean.Value < lowest.Value {
			lowest, empty = mean, estimate(cell.Items, emptyAccuracy).Value
		}
	}
	claim("K2's accuracy stays above 80%.", report.Positive(margins...), "Its lowest mean is %s, where the empty graph scores %.3f.", lowest, empty)
	for _, own := range []selection{k2, tree} {
		fall := difference(own.parents(sparse), own.parents(dense), accuracy)
		claim(learnerTitle(own[0].Trial.Learner)+" loses accuracy as u grows.", report.Positive(fall), "From u = 2 to 5 it loses %s.", fall)
	}
	gain := difference(rows.learner("mcmc").samples(slices.Max(moreSamples)).parents(dense), chain.nodes(paperNodes).parents(dense), accuracy)
	claim("MCMC gains from more samples on dense graphs.", report.Positive(gain), "At u = 5, going from 1,000 to 5,000 samples gains %s.", gain)

	growth := timeExponent(k2)
	claim("K2's time grows with the square of N.", report.Between(growth, 1.5, 2.5), "The fitted exponent is %s; 1.5 to 2.5 counts as square.", growth)
	slower := difference(chain, k2, logSeconds)
	claim("MCMC is slower than K2.", report.Positive(slower), "It takes %s times as long.", ratio(slower))
	slower = difference(tree, k2, logSeconds)
	claim("Chow-Liu is slower than K2.", report.Positive(slower), "It takes %s times as long.", ratio(slower))
	growth, slower = timeExponent(pc), difference(pc.parents(dense), pc.parents(sparse), logSeconds)
	claim("PC's time grows with both N and u.", report.Positive(growth, slower),
		"It grows as N to the power %s, and by a factor of %s from u = 2 to 5.", growth, ratio(slower))
	return verdicts
}
