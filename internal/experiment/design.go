package experiment

import (
	"credence/internal/report"
)

// Design says how runs of a kind are compared. Its strings name columns of the
// results, except in Data, Fixed and DataWith, which name fields of the spec.
type Design struct {
	// Units identify an independent unit, which Unit names. The last of them
	// tells replicates apart. Without any, a run is one unit and has no interval.
	Unit  string
	Units []string
	// Method is the parameter whose values compete within a run.
	Method string
	// Apart lists the parameters whose values are never pooled.
	Apart []Stratum
	// Advantages say what a method was told. Rows pair whatever they hold.
	Advantages []string
	// Numbers lists parameters that are numbers, but were once stored as text.
	Numbers []string
	// Headline is the metric to lead with. Lower and Higher list the metrics
	// that are better so.
	Headline      string
	Lower, Higher []string
	// Data decide what is measured on. The seed draws the units, unless one
	// of the inputs in Fixed is given.
	Data, Fixed []string
	// DataWith lists fields that count as Data where both runs give the key's field.
	DataWith map[string][]string
	// Fingerprint, if set, is the column that identifies what a result was judged on. Results that
	// agree in it are paired, although their runs differ in Data, or in the columns that it Settles.
	Fingerprint string
	Settles     []string
	Labels      report.ValueLabels
}

// Stratum is a parameter with the value to show until another is chosen.
type Stratum struct {
	Column, Usual string
}
