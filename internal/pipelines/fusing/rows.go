package fusing

import (
	"context"
	"fmt"
	"math"
	"slices"

	"credence/internal/evaluate"
	"credence/internal/experiment"
	"credence/internal/format/testbedfile"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/refusal"
	"credence/internal/report"
	"credence/internal/testbed"
)

// tableSpec makes a data set of one labelled table.
type tableSpec struct {
	LabelColumn     string   `json:"label_column" group:"More: one labelled table" label:"Label column" help:"Takes one CSV or workbook as the data set, with its labels in this column."`
	NormalLabels    []string `json:"normal_labels" group:"More: one labelled table" label:"Normal labels" optional:"true" help:"The labels that mean no attack. Plain ones, such as 0 or BENIGN, are inferred."`
	TimeColumn      string   `json:"time_column" group:"More: one labelled table" label:"Time column" help:"By default found by its name. With none, each row is judged alone."`
	ScenarioColumn  string   `json:"scenario_column" group:"More: one labelled table" label:"Scenario column" help:"Its groups are held out. By default found by its name. With none, consecutive blocks are."`
	SensorColumn    string   `json:"sensor_column" group:"More: one labelled table" label:"Sensor column" help:"Each of its values gets a classifier. By default found by its name; or none."`
	PhysicalColumns []string `json:"physical_columns" group:"More: one labelled table" label:"Physical columns" optional:"true" help:"Those that describe the process. The rest are cyber."`
	IgnoreColumns   []string `json:"ignore_columns" group:"More: one labelled table" label:"Ignored columns" optional:"true" help:"Those that no classifier may read."`
}

func defaultTable() tableSpec {
	return tableSpec{NormalLabels: []string{}, PhysicalColumns: []string{}, IgnoreColumns: []string{}}
}

// dataFields decide what is judged.
var dataFields = []string{"dataset", "label_column", "normal_labels", "time_column", "scenario_column", "sensor_column"}

func (s tableSpec) roles() testbedfile.Roles {
	return testbedfile.Roles{
		Label: s.LabelColumn, Normal: s.NormalLabels, Time: s.TimeColumn, Scenario: s.ScenarioColumn, Sensor: s.SensorColumn,
		Physical: s.PhysicalColumns, Ignore: s.IgnoreColumns,
	}
}

// loadTables reads new tables as a detector's own was read.
func loadTables(ctx context.Context, env experiment.Env, files []experiment.Input, how testbedfile.Options) (*testbed.Dataset, error) {
	dataset, err := datasets.Get(ctx, "tables "+keyOf(how, files...), func(ctx context.Context) (_ *testbed.Dataset, err error) {
		defer halt.Catch(&err)
		return testbedfile.OpenTables(ctx, lists.Map(files, func(file experiment.Input) testbedfile.BareFile {
			return testbedfile.BareFile{Name: file.Name, Path: halt.Must(env.Path(ctx, file))}
		}), how)
	})
	if err != nil {
		return nil, refusal.Field("files", "%w", err)
	}
	return dataset, nil
}

// untimedData is what the Data column says of a table without times.
const untimedData = "rows"

// byRow makes windows no shorter than the time between a table's rows. Without times they are 0, which stands for one row.
func byRow(dataset *testbed.Dataset, decidings []deciding) []deciding {
	if !dataset.Untimed() && dataset.Step == 0 {
		return decidings
	}
	groups := lists.GroupBy(decidings, func(d deciding) deciding {
		if d.Window = max(d.Window, dataset.Step.Seconds()); dataset.Untimed() {
			d.Window = 0
		}
		return d
	})
	return lists.Map(groups, func(alike lists.Group[deciding, deciding]) deciding { return alike.Key })
}

// timeless takes hours and seconds out of the results on a table without times. Each row is an attack or an alarm of its own.
func timeless(dataset *testbed.Dataset, results []result) []result {
	if !dataset.Untimed() {
		return results
	}
	results = slices.Clone(results)
	for i, r := range results {
		c := r.Counts
		results[i].Window, results[i].metrics = 0, metricsOf(c, evaluate.Response{
			Missed: c.Attacks() - c.TruePositives, Attacks: c.Attacks(), FalseAlarms: c.FalsePositives, NormalHours: math.NaN(), DelaySum: math.NaN(),
		})
	}
	return results
}

// unit names what gets one decision.
func (d deciding) unit() string {
	if d.Window == 0 {
		return "row"
	}
	return "window"
}

// alarms words the false alarms.
func (m metrics) alarms() string {
	if math.IsNaN(m.NormalHours) {
		return report.Count(m.FalseAlarms, "false alarm")
	}
	return fmt.Sprint(report.Round(m.AlarmRate), " false alarms an hour")
}
