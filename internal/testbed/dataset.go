// Package testbed describes what a testbed recorded: scenarios, the sensors
// that watched them, and the attacks that took place.
package testbed

import (
	"context"
	"slices"
	"time"

	"credence/internal/omission"
	"credence/internal/traffic"
)

// Domain says whether a feature describes the network or the process.
type Domain string

// The two domains of the fusion paper.
const (
	Cyber    Domain = "cyber"
	Physical Domain = "physical"
)

// Feature is one measured quantity, with a value for each row of its sensor.
// NaN marks a missing value.
type Feature struct {
	// Heading is the name as a table writes it, if it comes from one.
	Name, Heading string
	Domain        Domain
	Values        []float64
}

// Sensor is what one location saw in one scenario. Sensors of different
// scenarios match by Location and their features by Name; a feature may be
// absent from some scenarios.
type Sensor struct {
	Location string
	// Times holds each row's Unix time in nanoseconds, ascending.
	Times    []int64
	Features []Feature
	// Labels says of each row whether it is an attack, if a table does. Rows of one time may differ.
	Labels []bool
	// Scored marks a sensor whose one feature is a ready-made score from 0 to 1,
	// from the user's own detector.
	Scored bool
	// OwnTable marks a sensor from a lab's own tables, where a missing value is
	// unknown. In captures and the published tables it stands for 0.
	OwnTable bool
	// Dates is the order that a table's dates showed, if any.
	Dates DateOrder
	// Traffic is nil unless the sensor captured any. It reads it again in time order, with the packets of
	// other protocols. A message is valid only during its visit.
	Traffic func(ctx context.Context, visit func(*traffic.Message)) error `json:"-"`
}

// DateOrder says how to read a date such as 01/02/2024.
type DateOrder string

// The orders.
const (
	DayFirst   DateOrder = "day first"
	MonthFirst DateOrder = "month first"
)

// Slice returns a copy of some of a table's rows.
func (s *Sensor) Slice(from, until int) Sensor {
	part := *s
	part.Times, part.Features = slices.Clone(s.Times[from:until]), slices.Clone(s.Features)
	if s.Labels != nil {
		part.Labels = slices.Clone(s.Labels[from:until])
	}
	for i, feature := range part.Features {
		part.Features[i].Values = slices.Clone(feature.Values[from:until])
	}
	return part
}

// Span returns the time from the first row to the last.
func (s *Sensor) Span() Interval { return Interval{Start: s.Times[0], End: s.Times[len(s.Times)-1]} }

// Interval is a span of Unix time in nanoseconds that includes both ends.
type Interval struct {
	Start, End int64
}

// Contains reports whether the Unix time t, in nanoseconds, lies in the span.
func (i Interval) Contains(t int64) bool { return i.Start <= t && t <= i.End }

// Overlaps reports whether the spans share a moment.
func (i Interval) Overlaps(other Interval) bool { return i.Start <= other.End && other.Start <= i.End }

// Alert is one report of an intrusion detection system.
type Alert struct {
	Time    time.Time
	Message string
	// Log names the source of evidence that holds the report, and Sensor what raised it, if the log says.
	Log, Sensor string
	// Signature is the text that all alerts of its rule share, if that is not Message.
	Signature string
	// Host is the machine that it is about, if any.
	Host string
}

// Scenario is one recording, such as UC2_5OS_30.
type Scenario struct {
	Name string
	// Sensors is empty only in a data set of nothing but alert logs.
	Sensors []Sensor
	// Marked tells a scenario known to be free of attacks from one whose
	// attacks nobody marked.
	Marked  bool
	Attacks []Interval
	// Alerts are in time order.
	Alerts []Alert
}

// Input says where the features come from. The zero value means Auto.
type Input string

// The inputs. Alert logs and ready-made scores are read with any of them.
const (
	// Auto is Captures where the data set has any, and otherwise Tables. From a
	// manifest it also reads the tables of locations that have no capture.
	Auto     Input = "auto"
	Tables   Input = "tables"
	Captures Input = "captures"
)

// Dataset is a set of scenarios from one testbed, sorted by name. It is never
// changed after loading, so trials may share it.
type Dataset struct {
	Simulated bool
	Scenarios []Scenario
	// Input is Captures if any sensor comes from a capture, and otherwise Tables.
	Input Input
	// Published marks the layout of the fusion paper's data set.
	Published bool
	// Table is set if it is all one table.
	Table *Layout
	// Step is the time between that table's rows, if it is so long that shorter windows would not follow each other.
	Step time.Duration
	// LeftOut lists the scenarios and files that take no part.
	LeftOut omission.List
	// Notes tell the user what was inferred, or left out within a file.
	Notes []string
}
