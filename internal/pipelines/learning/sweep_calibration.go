package learning

import (
	"fmt"
	"math"

	"credence/internal/bayes"
	"credence/internal/bayes/learn"
	"credence/internal/lists"
	"credence/internal/report"
	"credence/internal/tabular"
)

// confidence counts a graph's edges. It is NaN unless the learner gives confidences.
type confidence struct {
	Rated          float64 `json:"rated_edges" label:"Edges with a confidence"`
	Confident      float64 `json:"confident_edges" label:"Of them at 0.9 or more"`
	ConfidentRight float64 `json:"confident_right" label:"Of those right"`
}

// calibration counts directed edges, in the graph or not, by their confidence: from 0.1, 0.3, 0.5, 0.7 and 0.9.
type calibration [5]struct {
	Edges int `json:"edges"`
	Right int `json:"right"`
	// Stated is the sum of their confidences.
	Stated float64 `json:"stated"`
}

func judgeConfidences(truth *bayes.Graph, learned learn.Result) (counts confidence, _ *calibration) {
	if learned.Probabilities == nil {
		return confidence{math.NaN(), math.NaN(), math.NaN()}, nil
	}
	var bins calibration
	positions, names := lists.Positions(truth.Names), learned.Graph.Names
	for _, p := range learned.Probabilities {
		from, hasFrom := positions[names[p.From]]
		to, hasTo := positions[names[p.To]]
		right := 0
		if hasFrom && hasTo && truth.HasEdge(from, to) {
			right = 1
		}
		if tenths := int(10 * p.Probability); tenths > 0 {
			bin := &bins[(tenths-1)/2]
			bin.Edges, bin.Right, bin.Stated = bin.Edges+1, bin.Right+right, bin.Stated+p.Probability
		}
		if learned.Graph.HasEdge(p.From, p.To) && p.Probability >= sureConfidence {
			counts.Confident, counts.ConfidentRight = counts.Confident+1, counts.ConfidentRight+float64(right)
		}
	}
	counts.Rated = float64(len(bayes.Diff(learned.Graph, learned.Graph))) // an undirected edge once
	return counts, &bins
}

// confidenceShares pool the edges of many graphs.
type confidenceShares struct {
	Edges     float64 `json:"confident_edges" label:"Edges at 0.9 or more"`
	Confident float64 `json:"confident_share" label:"Their share of all edges"`
	Right     float64 `json:"confident_right_share" label:"Share of them that is right"`
}

func isRated(r sweepRow) bool { return !math.IsNaN(r.Result.Confident) }

func sharesOf(rows []sweepRow) confidenceShares {
	if rows = lists.Where(rows, isRated); rows == nil {
		return confidenceShares{math.NaN(), math.NaN(), math.NaN()}
	}
	var sum confidence
	for _, r := range rows {
		sum = confidence{sum.Rated + r.Result.Rated, sum.Confident + r.Result.Confident, sum.ConfidentRight + r.Result.ConfidentRight}
	}
	return confidenceShares{sum.Confident, sum.Confident / sum.Rated, sum.ConfidentRight / sum.Confident}
}

// maxCalibrated bounds the trials of a learner whose details a page reads.
const maxCalibrated = 100

// calibrationSections is nil without a learner that gives confidences.
func calibrationSections(view sweepView, summary sweepSummary) ([]report.Section, error) {
	rated := summary.rated
	if len(rated) == 0 {
		return nil, nil
	}
	type line struct {
		Learner string `json:"learner" label:"Learner"`
		confidenceShares
	}
	section := report.Section{ID: "calibration", Title: "Can the confidence be believed?"}
	section.Note = "On the diagonal it holds, and below it is too high. An edge is right only in its true direction. " +
		"A point pools the edges of like confidence, in the graph or only considered."
	shares := []float64{0, 1}
	chart := report.Chart{
		Title: "Calibration", Caption: syntheticCaption,
		X: report.Axis{Label: "Stated confidence", Domain: shares}, Y: report.Axis{Label: "Share that is right", Domain: shares},
	}
	counts := report.Chart{Title: "The edges behind each point", Caption: syntheticCaption, X: chart.X, Y: report.Axis{Label: "Edges", Scale: report.Log}}
	var lines []line
	var points []calibrationPoint
	cut := false
	for _, learner := range rated {
		own, err := calibrationOf(view, learner)
		if err != nil {
			return nil, err
		}
		series := func(draw func(calibrationPoint) report.Point) report.Series {
			drawn := summary.series[learner.Key]
			drawn.Points = lists.Map(own, draw)
			return drawn
		}
		chart.Series, counts.Series = append(chart.Series, series(calibrationPoint.drawn)), append(counts.Series, series(calibrationPoint.counted))
		lines, points = append(lines, line{learner.Key.title(), sharesOf(learner.Items)}), append(points, own...)
		cut = cut || len(learner.Items) > maxCalibrated
	}
	if cut {
		section.Note += fmt.Sprintf(" A curve rests on %d of its learner's trials, evenly spaced.", maxCalibrated)
	}
	diagonal := lists.Map(shares, func(p float64) report.Point { return report.Point{X: tabular.Number(p), Y: tabular.Number(p)} })
	chart.Series = append(chart.Series, report.Series{Name: "As stated", Mark: report.Line, Colour: report.Muted, Dashed: true, Points: diagonal})
	section.Charts, section.Tables = []report.Chart{chart, counts}, []report.Table{{ID: "confident", Title: "Over all graphs", Table: tabular.Of(lines)}}
	figures := []report.Table{{ID: "calibration", Title: "Edges by confidence, on simulated data", Table: tabular.Of(points)}}
	return []report.Section{section, {ID: "calibration-figures", Title: "The figures of the calibration curves", Folded: true, Tables: figures}}, nil
}

type calibrationPoint struct {
	Learner string  `json:"learner" label:"Learner"`
	Stated  float64 `json:"confidence" label:"Mean confidence"`
	Edges   int     `json:"edges" label:"Edges"`
	Right   float64 `json:"right_share" label:"Share that is right"`
}

func (p calibrationPoint) drawn() report.Point {
	return report.Point{X: tabular.Number(p.Stated), Y: tabular.Number(p.Right), Note: "of " + report.Count(p.Edges, "edge")}
}

func (p calibrationPoint) counted() report.Point {
	return report.Point{X: tabular.Number(p.Stated), Y: tabular.Number(p.Edges)}
}

func calibrationOf(view sweepView, learner learnerRows) (points []calibrationPoint, _ error) {
	var sum calibration
	for _, row := range lists.Spaced(learner.Items, maxCalibrated) {
		detail, err := view.Detail(row.Number)
		if err != nil {
			return nil, err
		}
		for i := 0; detail.Calibration != nil && i < len(sum); i++ {
			bin := detail.Calibration[i]
			sum[i].Edges, sum[i].Right, sum[i].Stated = sum[i].Edges+bin.Edges, sum[i].Right+bin.Right, sum[i].Stated+bin.Stated
		}
	}
	for _, bin := range sum {
		if edges := float64(bin.Edges); edges > 0 {
			points = append(points, calibrationPoint{learner.Key.title(), bin.Stated / edges, bin.Edges, float64(bin.Right) / edges})
		}
	}
	return points, nil
}
