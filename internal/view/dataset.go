package view

import (
	"cmp"
	"time"

	"credence/internal/duration"
	"credence/internal/format/testbedfile"
	"credence/internal/omission"
	"credence/internal/record"
	"credence/internal/report"
)

// Dataset is a data set as its page shows it.
type Dataset struct {
	record.Item
	Manifest  testbedfile.Manifest
	Scenarios []Scenario
	// Table, if set, takes the place of the scenarios.
	Table *LabelledTable
	// Unreadable lists what stops any run, and Unjudged what else stops an evaluation.
	Unreadable, Unjudged []string
	// LeftOut lists what an evaluation with the default settings would not use.
	LeftOut omission.List
}

// Scenario is a scenario with its files read.
type Scenario struct {
	Number  int
	Name    string
	Attacks []testbedfile.ManifestAttack
	Files   []DatasetFile
	// First and Last span the captures and tables, and are zero without any.
	First, Last time.Time
	Timeline    report.Chart
}

// DatasetFile is a file with its preview, on the corrected clock.
type DatasetFile struct {
	testbedfile.ManifestFile
	Number  int
	Name    string
	Preview testbedfile.FilePreview
	// Problem says what the user must still settle.
	Problem string
}

// Misses reports whether a span lies wholly outside the scenario's recording.
func (s Scenario) Misses(start, end time.Time) bool {
	return !s.First.IsZero() && !start.IsZero() && (end.Before(s.First) || start.After(s.Last))
}

// Count spells a number of the file's rows.
func (f DatasetFile) Count(rows int) string {
	switch f.Kind {
	case testbedfile.KindCapture:
		return report.Count(rows, "message")
	case testbedfile.KindAlerts:
		return report.Count(rows, "alert")
	}
	return report.Count(rows, "row")
}

// Contents is what removing a scenario would take with it.
type Contents struct {
	Summary string `label:"scenario"`
}

// ContentsOf counts a scenario's files and attacks.
func ContentsOf(files, attacks int) Contents {
	return Contents{report.Count(files, "file") + ", " + report.Count(attacks, "attack")}
}

// ColumnUse says what a table's column is taken as.
type ColumnUse string

// The uses of a column.
const (
	Cyber    ColumnUse = ""
	Physical ColumnUse = "physical"
	Ignored  ColumnUse = "ignored"
)

func (u ColumnUse) String() string { return cmp.Or(string(u), "cyber") }

// FileForm is a file's settings.
type FileForm struct {
	Location string
	Kind     testbedfile.Kind
	Offset   duration.Duration `label:"clock offset"`
	Year     int
	Zone     string
	Columns  map[string]ColumnUse `label:"column"`
}

// FileFormOf returns the form that leaves a file as it is.
func FileFormOf(file testbedfile.ManifestFile) FileForm {
	form := FileForm{file.Location, file.Kind, file.Offset, file.Year, file.Zone, map[string]ColumnUse{}}
	for _, column := range file.Physical {
		form.Columns[column] = Physical
	}
	for _, column := range file.Ignore {
		form.Columns[column] = Ignored
	}
	return form
}
