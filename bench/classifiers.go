//go:build linux && bench

package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"credence/internal/classify"
	"credence/internal/seed"
)

const (
	scikitLearn = "scikit-learn"
	// leastSpeedUp is the target of the classifiers that treeSpeedUps lacks.
	leastSpeedUp = 4
)

var treeSpeedUps = map[string]float64{"dt": 5, "rf": 10}

// workload is the tables behind one pair of figures.
type workload struct {
	name   string
	tables []labelledTable
}

func classifiersSuite(ctx context.Context, s *session) report {
	random := seed.Rand(s.seed, "classifiers")
	heldOut, shuffled := mitmTables(ctx, random)
	drawn := sized(s, 6, 2)
	draw := func(tables []labelledTable) []labelledTable {
		random.Shuffle(len(tables), func(a, b int) { tables[a], tables[b] = tables[b], tables[a] })
		return tables[:min(drawn, len(tables))]
	}
	published := []workload{{"held-out scenario", draw(heldOut)}, {"shuffled rows", draw(shuffled)}}
	scored := sized(s, 10_000, 500)
	synthetic := func(rows int) workload {
		table := syntheticTable(rows, scored, seed.Rand(s.seed, "classifiers", "synthetic"))
		return workload{fmt.Sprint(rows, " rows"), []labelledTable{table}}
	}
	large, forSVC := synthetic(sized(s, 100_000, 2000)), synthetic(sized(s, 20_000, 1000))
	result := report{
		setting:  fmt.Sprintf("%d published tables under each protocol, and one synthetic table with %d more rows to score.", drawn, scored),
		packages: []string{scikitLearn},
	}
	for _, name := range classify.Choices.Values() {
		c, last := classify.Named(name), large
		if c.Name == "svc" {
			last = forSVC
		}
		for _, w := range []workload{published[0], published[1], last} {
			result.figures = append(result.figures, s.raceClassifier(ctx, c, w)...)
		}
	}
	return result
}

// raceClassifier returns the mean time of a table, and the accuracy over all scored rows.
func (s *session) raceClassifier(ctx context.Context, c classify.Classifier, w workload) []figure {
	name, tables := c.Title+", "+w.name, float64(len(w.tables))
	speed := figure{name: name + ", seconds", peer: scikitLearn, speedUp: true, target: cmp.Or(treeSpeedUps[c.Name], leastSpeedUp)}
	accuracy := figure{name: name + ", accuracy", peer: scikitLearn}
	args, scored := []string{c.Name, fmt.Sprint(s.seed), fmt.Sprint(steadySeconds / tables)}, 0.0
	for i, t := range w.tables {
		var scores []float64
		seconds := timed(steadySeconds/tables, func() { scores = fitAndScore(ctx, c, t, s.seed) })
		file := filepath.Join(s.scratch, fmt.Sprint("table", i))
		t.write(file)
		args = append(args, file)
		speed.ours += seconds / tables
		accuracy.ours += float64(t.right(scores))
		scored += float64(t.scored())
	}
	accuracy.ours /= scored
	for _, call := range s.peers.run(ctx, peerSeconds+startUpSeconds, "classifiers.py", args...) {
		speed.theirs += call.seconds / tables
		if call.stopped {
			speed.lowerBound, accuracy.peer = true, ""
			break
		}
		accuracy.theirs += parseNumber(call.results[0][0]) / scored
	}
	return []figure{speed, accuracy}
}

// fitAndScore starts from the bare columns, so that ranking them is timed too.
func fitAndScore(ctx context.Context, c classify.Classifier, t labelledTable, fitSeed uint64) []float64 {
	table := must(classify.NewTable(t.columns))
	rows := classify.FirstRows(len(t.attack))
	model := must(c.Fit(ctx, classify.Training{Table: table, Attack: t.attack, Rows: rows[:t.learned]}, classify.Settings{}, fitSeed))
	return must(model.Predict(ctx, table, rows[t.learned:]))
}
