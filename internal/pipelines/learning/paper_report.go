package learning

import (
	"fmt"
	"math"
	"slices"

	"credence/internal/experiment"
	"credence/internal/lists"
	"credence/internal/report"
	"credence/internal/tabular"
)

type paperView = experiment.View[paperSpec, sweepTrial, sweepResult, sweepDetail]

// selection is some of a run's rows.
type selection []sweepRow

func (s selection) where(keep func(sweepTrial) bool) selection {
	return lists.Where(s, func(r sweepRow) bool { return keep(r.Trial) })
}

func (s selection) learner(name string) selection {
	return s.where(func(t sweepTrial) bool { return t.Learner == name })
}

func (s selection) at(axis sweepAxis, value int) selection {
	return lists.Where(s, func(r sweepRow) bool { return axis.of(r) == float64(value) })
}

func (s selection) nodes(n int) selection   { return s.at(nodesAxis, n) }
func (s selection) parents(u int) selection { return s.at(parentsAxis, u) }
func (s selection) samples(n int) selection { return s.at(samplesAxis, n) }

// inFigures keeps the sizes that the paper's figures span.
func (s selection) inFigures() selection {
	return s.where(func(t sweepTrial) bool { return t.Nodes < largestK2 })
}

// asPublished returns a learner's rows over all sizes, at the samples over which
// its accuracy is reported.
func (s selection) asPublished(protocol, learner string) selection {
	if learner == "k2" && protocol == paperProtocol {
		return s.learner(learner).where(func(t sweepTrial) bool { return t.Samples <= paperSamples })
	}
	return s.learner(learner).samples(paperSamples)
}

// published is what the authors measured, for u = 2 to 5, in MATLAB on a laptop.
var published = []struct {
	learner  string
	nodes    int
	accuracy [4]float64
	seconds  float64
}{
	{"k2", 10, [4]float64{.982, .945, .909, .893}, 0.11},
	{"k2", 20, [4]float64{.986, .965, .943, .921}, 0.62},
	{"k2", 40, [4]float64{.994, .981, .967, .943}, 9.9},
	{"mcmc", 10, [4]float64{.879, .821, .814, .750}, 2},
	{"chow-liu", 10, [4]float64{.958, .917, .876, .860}, 17},
	{"chow-liu", 20, [4]float64{.973, .942, .926, .907}, 67},
}

const (
	symbolsNote = "N is the number of nodes in a cluster, and u the most parents that a node can have."
	figuresNote = "A curve for each parent limit u, with 95% bands. The paper gives PC no accuracy; here it has one."
	timesNote   = "The authors timed MATLAB on a laptop, so the times show orders of magnitude only. Ours are geometric means."
)

func reportPaper(view paperView) (report.Page, error) {
	rows, protocol := selection(sweepRows(view.Rows)), view.Spec.Protocol
	inspect, err := inspectSweep(view.Query, sweepSpec{}.axes(), rows, view.Detail)
	// Claims compare learners, so they wait for whole repeats.
	perRepeat, finished := len(view.Spec.grid(1)), map[int]int{}
	for _, row := range rows {
		finished[row.Trial.Repeat]++
	}
	if rows = rows.where(func(t sweepTrial) bool { return finished[t.Repeat] == perRepeat }); len(rows) == 0 {
		return report.Page{Sections: []report.Section{inspect}}, err
	}
	verdicts, ranking := judgePaper(rows, protocol), rankBySHD(rows.samples(paperSamples).inFigures())
	name, support := "Run fairly", answerSweep(ranking).Answer
	if protocol == paperProtocol {
		name, support = "Under the paper's protocol", "This protocol flatters: K2 is given the true order, Chow-Liu the true root, and PC an oracle in place of data."
	}
	caption := syntheticCaption + "; " + protocol + " protocol"
	figure := func(title string, of selection, across sweepAxis, y plotted) report.Chart {
		return densityChart(fmt.Sprintf("%s: %s", title, of[0].Trial.title()), caption, of, across, y)
	}
	k2, tree := rows.asPublished(protocol, "k2").inFigures(), rows.asPublished(protocol, "chow-liu")
	chain := rows.learner("mcmc").nodes(paperNodes).where(func(t sweepTrial) bool { return t.Samples >= paperSamples })
	pc := rows.asPublished(protocol, "pc")
	return report.Page{
		Answer: fmt.Sprintf("%s, %s.", name, report.Tally(verdicts)), Support: []string{support},
		Sections: []report.Section{
			{ID: "claims", Title: "The claims", Note: symbolsNote, Tables: []report.Table{{ID: "claims", Title: caption, Table: tabular.Of(verdicts)}}},
			{ID: "figures", Title: "Figures 3 to 5", Thirds: true, Note: figuresNote, Charts: []report.Chart{
				figure("3a", k2.samples(paperSamples), nodesAxis, timePlot), figure("3b", chain, samplesAxis, timePlot), figure("3c", tree, nodesAxis, timePlot),
				figure("4a", k2, nodesAxis, accuracyPlot), figure("4b", chain, samplesAxis, accuracyPlot), figure("4c", tree, nodesAxis, accuracyPlot),
				figure("5", pc, nodesAxis, timePlot), figure("New", pc, nodesAxis, bounded("CPDAG SHD", cpdagSHD, math.Inf(1))),
				curvesOf(rows.samples(paperSamples).inFigures(), &nodesAxis)("New: wrong edges", shdPlot),
			}},
			{ID: "comparison", Title: "Table I, and the authors' figures beside ours", Note: timesNote, Tables: []report.Table{
				{ID: "table-1", Title: "Table I, measured. " + caption, Table: tableOne(rows)},
				{ID: "authors", Title: "Adjacency accuracy. " + caption, Table: besideAuthors(rows, protocol)},
			}},
			summarySection(summariseSweep(ranking)), inspect,
		},
	}, err
}

func densityChart(title, caption string, rows selection, across sweepAxis, y plotted) report.Chart {
	chart := report.Chart{Title: title, Caption: caption, X: report.Axis{Label: across.Label}, Y: y.Axis}
	for i, u := range paperDensities {
		chart.Series = append(chart.Series, curveOf(rows.parents(u), &across)(report.Series{Name: fmt.Sprint("u = ", u), Colour: report.Colour(i)}, y))
	}
	return chart
}

func tableOne(rows selection) tabular.Table {
	type line struct {
		Learner   string  `json:"learner" label:"Learner"`
		Growth    float64 `json:"time_exponent" label:"Scale: time grows as N to the power"`
		Gain      float64 `json:"accuracy_gain" label:"Data dependency: accuracy gained from 100 to 5,000 samples"`
		Seconds   float64 `json:"seconds" label:"Seconds at N = 10"`
		Accuracy  float64 `json:"accuracy" label:"Accuracy at N = 10"`
		Rank      int     `json:"rank" label:"Rank"`
		PaperRank string  `json:"paper_rank" label:"The paper's rank"`
	}
	paperRanks := map[string]string{"k2": "1", "chow-liu": "2", "mcmc": "3"}
	lines := lists.Map(byLearner(rows), func(learner learnerRows) line {
		own := selection(learner.Items)
		small := own.nodes(paperNodes)
		return line{
			Learner: learner.Key.title(), Growth: timeExponent(own).Value, PaperRank: paperRanks[learner.Key.Learner],
			Gain:    difference(small.samples(slices.Max(moreSamples)), small.samples(fewerSamples[0]), accuracy).Value,
			Seconds: typicalSeconds(small.samples(paperSamples)).Value, Accuracy: estimate(small.samples(paperSamples), accuracy).Value,
		}
	})
	for i := range lines {
		lines[i].Rank = 1 + len(lists.Where(lines, func(other line) bool { return other.Accuracy > lines[i].Accuracy }))
	}
	return tabular.Of(lines)
}

func besideAuthors(rows selection, protocol string) tabular.Table {
	type line struct {
		Learner      string  `json:"learner" label:"Learner"`
		Nodes        int     `json:"nodes" label:"N"`
		Parents      int     `json:"max_parents" label:"u"`
		Authors      float64 `json:"authors_accuracy" label:"Authors"`
		Ours         float64 `json:"accuracy" label:"Ours"`
		Margin       float64 `json:"accuracy_margin" label:"± 95%"`
		Empty        float64 `json:"empty_graph_accuracy" label:"Empty graph"`
		TheirSeconds float64 `json:"authors_seconds" label:"Authors' seconds"`
		Seconds      float64 `json:"seconds" label:"Our seconds"`
	}
	var lines []line
	for _, figure := range published {
		for i, u := range paperDensities {
			own := rows.asPublished(protocol, figure.learner).nodes(figure.nodes).parents(u)
			ours := estimate(own, accuracy)
			lines = append(lines, line{
				own[0].Trial.title(), figure.nodes, u, figure.accuracy[i], ours.Value, ours.High - ours.Value,
				estimate(own, emptyAccuracy).Value, figure.seconds, typicalSeconds(own.samples(paperSamples)).Value,
			})
		}
	}
	return tabular.Of(lines)
}
