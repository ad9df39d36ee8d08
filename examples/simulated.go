package examples

import (
	"strconv"
	"strings"
	"time"

	"credence/internal/bayes"
	campaigns "credence/internal/episode/simulate"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/seed"
	"credence/internal/testbed"
	rigs "credence/internal/testbed/simulate"
	floods "credence/internal/triage/simulate"
)

// Table is a simulated file, whose first row is its header.
type Table struct {
	Name, About string
	Rows        [][]string
}

// Simulated returns the same tables each time.
func Simulated() []Table {
	alerts, attacks := flood()
	const hour = 3600
	return []Table{
		{"alerts.csv", "three weeks of alerts, to triage", alerts},
		{"attacks.csv", "the attacks among them", attacks},
		{"campaign.csv", "a month of alerts, to learn an attack graph from", campaign()},
		{"samples.csv", "a row for each attack and a column for each step", samples()},
		{"normal.csv", "two normal hours of a pump, for a baseline", readings(rigs.Rig(1, 2*hour+900, rigs.NoFault, 0, 0), 0, 2*hour)},
		{"today.csv", "its next quarter of an hour, with a fault", readings(rigs.Rig(1, 2*hour+900, rigs.Unbalanced, 2*hour+300, 2*hour+420), 2*hour, 2*hour+900)},
		{"labelled.csv", "eight runs of the pump, with their faults labelled", labelled()},
	}
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }

func flood() (alerts, attacks [][]string) {
	raised, marked := floods.Utility(1)
	alerts, attacks = [][]string{{"time", "sensor", "signature", "source", "destination"}}, [][]string{{"start", "end", "hosts"}}
	for _, a := range raised {
		alerts = append(alerts, []string{stamp(a.Time.Time()), a.Sensor, a.Signature, a.Source, a.Target})
	}
	for _, a := range marked {
		attacks = append(attacks, []string{stamp(a.Start.Time()), stamp(a.End.Time()), strings.Join(a.Hosts, ";")})
	}
	return alerts, attacks
}

func campaign() [][]string {
	rows := [][]string{{"time", "signature", "source", "destination"}}
	for _, a := range campaigns.Utility(1) {
		rows = append(rows, []string{stamp(a.Time.Truncate(time.Millisecond)), a.Signature, a.Source, a.Destination})
	}
	return rows
}

func samples() [][]string {
	model := bayes.Model{Nodes: lists.Map(campaigns.Stations(), func(s campaigns.Station) bayes.ModelNode { return s.ModelNode })}
	drawn := model.Sample(halt.Never, 2000, seed.Rand(1, "example"))
	rows := [][]string{drawn.Names()}
	for row := range drawn.Rows() {
		rows = append(rows, lists.Map(bayes.Indices(len(drawn.Names())), func(column int) string { return drawn.Cell(row, column) }))
	}
	return rows
}

func readings(rig testbed.Sensor, from, until int) [][]string {
	rows := [][]string{append([]string{"time"}, lists.Map(rig.Features, func(f testbed.Feature) string { return f.Name })...)}
	for row := from; row < until; row++ {
		values := lists.Map(rig.Features, func(f testbed.Feature) string { return strconv.FormatFloat(f.Values[row], 'f', -1, 64) })
		rows = append(rows, append([]string{stamp(time.Unix(0, rig.Times[row]))}, values...))
	}
	return rows
}

func labelled() (rows [][]string) {
	const runs, length, from, until = 8, 900, 300, 480
	for run := range runs {
		fault := []rigs.RigFault{rigs.Throttled, rigs.Unbalanced}[run%2]
		table := readings(rigs.Rig(uint64(run), length, fault, from, until), 0, length)
		if run == 0 {
			rows = [][]string{append(table[0], "run", "label")}
		}
		for row, cells := range table[1:] {
			label := "normal"
			if from <= row && row < until {
				label = string(fault)
			}
			rows = append(rows, append(cells, strconv.Itoa(run+1), label))
		}
	}
	return rows
}
