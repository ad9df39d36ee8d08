package method

import (
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"strconv"

	"credence/internal/bayes"
	"credence/internal/bayes/learn"
	"credence/internal/classify"
	"credence/internal/format/samplefile"
	"credence/internal/format/table"
	"credence/internal/format/textfile"
)

func (c Call) outputName() string { return "the output of " + c.Name }

// csvFile has a header, and rows whose cells are filled in one at a time.
func csvFile(ctx context.Context, name string, header []string, rows int, cell func(row, column int) string) file {
	return file{name, func(w io.Writer) error {
		out, cells := csv.NewWriter(w), make([]string, len(header))
		_ = out.Write(header) // The writer keeps its first error.
		for row := 0; row < rows && ctx.Err() == nil; row++ {
			for column := range cells {
				cells[column] = cell(row, column)
			}
			_ = out.Write(cells)
		}
		out.Flush()
		return out.Error()
	}}
}

// Learn gives a learner the samples, and nothing else. Unlike a built-in one, it may return cycles.
func (c Call) Learn(ctx context.Context, samples *bayes.Samples) (learned learn.Result, _ error) {
	learned.Graph = bayes.NewGraph(samples.Names())
	find := samplefile.NodeFinder(samples.Names())
	err := c.run(ctx, func(printed io.Reader) error {
		edges, err := samplefile.ReadEdges(ctx, c.outputName(), printed)
		for _, edge := range edges {
			from, hasFrom := find(edge.From)
			to, hasTo := find(edge.To)
			switch {
			case !hasFrom || !hasTo || from == to:
				return textfile.Errorf(c.outputName(), edge.Line, "%.60q → %.60q does not join two of the samples' columns", edge.From, edge.To)
			case !learned.Graph.HasEdge(from, to) && !math.IsNaN(edge.Probability):
				learned.Probabilities = append(learned.Probabilities, bayes.EdgeProbability{Edge: bayes.Edge{From: from, To: to}, Probability: edge.Probability})
			}
			learned.Graph.AddEdge(from, to)
		}
		if rated := len(learned.Probabilities); rated > 0 && rated < len(learned.Graph.Edges()) {
			return textfile.Errorf(c.outputName(), 0, "only some edges have a confidence")
		}
		return err
	}, csvFile(ctx, "samples.csv", samples.Names(), samples.Rows(), samples.Cell))
	return learned, err
}

// Classify gives a classifier the rows to learn from and those to score, whose columns have the names.
func (c Call) Classify(ctx context.Context, names []string, training classify.Training, scored *classify.Table, rows []int) (scores []float64, _ error) {
	number := func(x float64) string { return strconv.FormatFloat(x, 'g', -1, 64) }
	learnedFrom := csvFile(ctx, "train.csv", append(names[:len(names):len(names)], "label"), len(training.Rows), func(i, column int) string {
		if row := training.Rows[i]; column < len(names) {
			return number(training.Table.At(row, column))
		} else if training.Attack[row] {
			return "1"
		}
		return "0"
	})
	toScore := csvFile(ctx, "score.csv", names, len(rows), func(i, column int) string { return number(scored.At(rows[i], column)) })
	err := c.run(ctx, func(printed io.Reader) (err error) {
		if scores, err = c.readScores(ctx, printed); err == nil && len(scores) != len(rows) {
			err = fmt.Errorf("%s must print a score for each of %d rows, and printed %d", c.Name, len(rows), len(scores))
		}
		return err
	}, learnedFrom, toScore)
	return scores, err
}

func (c Call) readScores(ctx context.Context, printed io.Reader) (scores []float64, _ error) {
	rows, err := table.Open(ctx, c.outputName(), printed)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	column := rows.Column("score")
	if column < 0 {
		return nil, textfile.Errorf(c.outputName(), 0, "it starts with %.80q; expected a header with the column score", rows.Columns()[0])
	}
	for rows.Next() {
		// Sums of probabilities come out a little beyond their range.
		const slack = 1e-6
		score, ok := table.Number(rows.Row()[column])
		if !ok || score < -slack || score > 1+slack {
			return nil, rows.Errorf(rows.Line(), column, "%.40q is not a score from 0 to 1", rows.Row()[column])
		}
		scores = append(scores, min(max(score, 0), 1))
	}
	return scores, rows.Err()
}
