package testbed

import (
	"slices"

	"credence/internal/testbed/features"
)

// SensorFromTraffic returns the sensor at location whose traffic gave table.
// The sensor shares the table's memory.
func SensorFromTraffic(location string, table *features.Table) Sensor {
	sensor := Sensor{Location: location, Times: table.Times}
	for i, column := range features.Columns {
		domain := Cyber
		if column.Physical {
			domain = Physical
		}
		sensor.Features = append(sensor.Features, Feature{Name: column.Name, Domain: domain, Values: table.Values[i]})
	}
	return sensor
}

// FromTraffic reports whether the features are those computed from a capture.
func (s Sensor) FromTraffic() bool {
	return slices.EqualFunc(s.Features, features.Columns[:], func(f Feature, c features.Column) bool { return f.Name == c.Name })
}
