package view

import (
	"credence/internal/bayes"
	"credence/internal/record"
	"credence/internal/report"
)

// Graph is one version of a named graph. Its model is shared: never change it.
type Graph struct {
	record.Item
	Model *bayes.Model
	// Latest is the graph's newest version.
	Latest int
}

// Answer is a report on the evidence that can hold.
type Answer struct {
	Report report.Page
	// Evidence is the part of the question's evidence that was used.
	Evidence []string
	// Refusal names each piece that was not.
	Refusal error
}
