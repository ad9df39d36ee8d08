// Package classify holds the classifiers that turn a row of features into the
// probability of an attack.
package classify

import (
	"context"
	"errors"
	"fmt"
	"slices"

	json "github.com/go-json-experiment/json/v1"

	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/menu"
)

// Training is what a classifier learns from.
type Training struct {
	Table *Table
	// Attack labels every row of the table.
	Attack []bool
	// Rows lists the rows to learn from; a repeated row counts each time. No
	// other row reaches the model, so folds can share one table.
	Rows []int
}

// class returns 1 for a row that is an attack, and 0 for a normal one.
func (t Training) class(row int) int {
	if t.Attack[row] {
		return 1
	}
	return 0
}

// Model is a fitted classifier. It is plain data that encodes as JSON, and is
// safe for concurrent use.
type Model interface {
	// Predict returns the probability of an attack for each of the given rows
	// of a table that has the same columns as the one it learned from. Like
	// fitting, it stops soon after ctx ends, and only that makes it fail.
	Predict(ctx context.Context, table *Table, rows []int) ([]float64, error)
	// check tells whether Predict is safe on a table of the given width. A model
	// read from a file may be damaged in any way.
	check(width int) error
}

// Classifier is a way to fit a model.
type Classifier struct {
	Name, Title string
	fit         func(ctx context.Context, training Training, settings Settings, seed uint64) Model
	decode      func(saved []byte, width int) (Model, error)
}

var classifiers = []Classifier{
	{Name: "svc", Title: "Support vector classifier", fit: fitSVC, decode: decodeAs[SVC]},
	{Name: "knn", Title: "Nearest neighbours", fit: fitKNN, decode: decodeAs[KNN]},
	{Name: "dt", Title: "Decision tree", fit: fitTree, decode: decodeAs[Tree]},
	{Name: "rf", Title: "Random forest", fit: fitForest, decode: decodeAs[Forest]},
	{Name: "gnb", Title: "Gaussian naive Bayes", fit: fitGaussianBayes, decode: decodeAs[GaussianBayes]},
	{Name: "bnb", Title: "Bernoulli naive Bayes", fit: fitBernoulliBayes, decode: decodeAs[BernoulliBayes]},
	{Name: "mlp", Title: "Multilayer perceptron", fit: fitPerceptron, decode: decodeAs[Perceptron]},
}

// Choices offers every classifier.
var Choices menu.Options = lists.Map(classifiers, func(c Classifier) menu.Option { return menu.Option{Value: c.Name, Label: c.Title} })

// Named returns the classifier that is one of Choices.
func Named(name string) Classifier { return classifiers[slices.Index(Choices.Values(), name)] }

// Fit learns a model, under valid settings. Equal arguments give equal models.
func (c Classifier) Fit(ctx context.Context, training Training, settings Settings, seed uint64) (_ Model, err error) {
	defer halt.Catch(&err)
	if len(training.Attack) != training.Table.rows {
		return nil, fmt.Errorf("there are %d labels for %d rows", len(training.Attack), training.Table.rows)
	}
	if len(training.Rows) == 0 {
		return nil, errors.New("there are no rows to learn from")
	}
	return c.fit(ctx, training, settings, seed), ctx.Err()
}

// Decode restores a model that this classifier fitted from its JSON, and
// checks that it can predict on tables of the given number of columns.
func (c Classifier) Decode(saved []byte, width int) (Model, error) {
	model, err := c.decode(saved, width)
	if err != nil {
		return nil, fmt.Errorf("the saved %s model cannot be read: %w", c.Name, err)
	}
	return model, nil
}

func decodeAs[M Model](saved []byte, width int) (Model, error) {
	var model M
	if err := json.Unmarshal(saved, &model); err != nil {
		return nil, err
	}
	return model, model.check(width)
}
