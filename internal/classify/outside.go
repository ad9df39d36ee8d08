package classify

import (
	"context"
	"errors"
	"slices"
)

// Outside is a classifier that learns and scores in one step, as a user's program does. The names are those of the columns.
type Outside func(ctx context.Context, names []string, training Training, seed uint64, scored *Table, rows []int) ([]float64, error)

// Fit returns a model that learns only when it predicts. That may fail, and the model cannot be stored.
func (o Outside) Fit(names []string, training Training, seed uint64) Model {
	return outsideModel{o, names, training, seed}
}

type outsideModel struct {
	classify Outside
	names    []string
	training Training
	seed     uint64
}

func (m outsideModel) Predict(ctx context.Context, table *Table, rows []int) ([]float64, error) {
	// One class leaves nothing to learn, and would trip most programs.
	only := m.training.class(m.training.Rows[0])
	if len(rows) == 0 || !slices.ContainsFunc(m.training.Rows, func(row int) bool { return m.training.class(row) != only }) {
		return slices.Repeat([]float64{float64(only)}, len(rows)), nil
	}
	return m.classify(ctx, m.names, m.training, m.seed, table, rows)
}

func (outsideModel) check(int) error { return errors.New("it cannot be stored") }
