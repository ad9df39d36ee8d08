package features

import (
	"slices"

	"credence/internal/testbed"
)

const (
	length = iota
	responseTime
	responseRatio
	latestDelay
	recentDelay
	macChanged
	pathChanged
	addressConflicts
	macSwitches
	retransmissions
	flows
	messages
	functionCode
	commands
	opensBreaker
	setPointJump
	analogJump
	binaryChanges
	columnCount
)

// Columns describes the values of a row, in order. docs/methods/classifiers.md defines each.
var Columns = [columnCount]testbed.Feature{
	length:           {Name: "length", Domain: testbed.Cyber},
	responseTime:     {Name: "response_ms", Domain: testbed.Cyber},
	responseRatio:    {Name: "response_ratio", Domain: testbed.Cyber},
	latestDelay:      {Name: "latest_delay_ms", Domain: testbed.Cyber},
	recentDelay:      {Name: "recent_delay_ms", Domain: testbed.Cyber},
	macChanged:       {Name: "mac_changed", Domain: testbed.Cyber},
	pathChanged:      {Name: "path_changed", Domain: testbed.Cyber},
	addressConflicts: {Name: "address_conflicts", Domain: testbed.Cyber},
	macSwitches:      {Name: "mac_switches", Domain: testbed.Cyber},
	retransmissions:  {Name: "retransmissions", Domain: testbed.Cyber},
	flows:            {Name: "flows", Domain: testbed.Cyber},
	messages:         {Name: "messages", Domain: testbed.Cyber},
	functionCode:     {Name: "function_code", Domain: testbed.Physical},
	commands:         {Name: "commands", Domain: testbed.Physical},
	opensBreaker:     {Name: "opens_breaker", Domain: testbed.Physical},
	setPointJump:     {Name: "set_point_jump", Domain: testbed.Physical},
	analogJump:       {Name: "analog_jump", Domain: testbed.Physical},
	binaryChanges:    {Name: "binary_changes", Domain: testbed.Physical},
}

// Row holds the features of one message.
type Row struct {
	// Time is Unix time in nanoseconds.
	Time int64
	// Values follow Columns. NaN marks one that does not apply to the message.
	Values [columnCount]float64
}

// Table collects rows by column. Its zero value is empty.
type Table struct {
	Times  []int64
	Values [columnCount][]float64
}

// Append adds a row.
func (t *Table) Append(row *Row) {
	t.Times = append(t.Times, row.Time)
	for i, value := range &row.Values {
		t.Values[i] = append(t.Values[i], value)
	}
}

// Sensor returns the table as the sensor at a location. The two share their memory.
func (t *Table) Sensor(location string) testbed.Sensor {
	features := Columns
	for i := range features {
		features[i].Values = t.Values[i]
	}
	return testbed.Sensor{Location: location, Times: t.Times, Features: features[:]}
}

// Extracted reports whether a sensor's features are those computed from traffic.
func Extracted(sensor testbed.Sensor) bool {
	return slices.EqualFunc(sensor.Features, Columns[:], func(a, b testbed.Feature) bool { return a.Name == b.Name })
}
