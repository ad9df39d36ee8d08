package view

import (
	"credence/internal/bayes"
	"credence/internal/record"
)

// Graph is one version of a named graph. Its model is shared: never change it.
type Graph struct {
	record.Item
	Model *bayes.Model
	// Latest is the graph's newest version.
	Latest int
}
