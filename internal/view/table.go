package view

import (
	"credence/internal/format/testbedfile"
	"credence/internal/words"
)

// LabelledTable is a data set that is one table.
type LabelledTable struct {
	testbedfile.TablePreview
	Name string
	Form TableForm
	// Notes say how it is read and split.
	Notes []string
}

// TableForm is what a labelled table's columns stand for.
type TableForm struct {
	Label    string `label:"label column"`
	Time     string `label:"time column"`
	Scenario string `label:"scenario column"`
	Sensor   string `label:"sensor column"`
	Normal   []string
	Columns  map[string]ColumnUse `label:"column"`
}

// TableFormOf returns the form that leaves the roles as they are, with names spelled as in the header.
func TableFormOf(roles testbedfile.Roles, header []string) TableForm {
	spell := func(name string) string {
		spelled, _ := words.Spelling(header, name)
		return spelled
	}
	form := TableForm{spell(roles.Label), spell(roles.Time), spell(roles.Scenario), spell(roles.Sensor), roles.Normal, map[string]ColumnUse{}}
	for _, column := range roles.Physical {
		form.Columns[spell(column)] = Physical
	}
	for _, column := range roles.Ignore {
		form.Columns[spell(column)] = Ignored
	}
	return form
}
