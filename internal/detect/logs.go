package detect

import (
	"slices"
	"strings"
	"time"

	"credence/internal/fusion"
	"credence/internal/lists"
	"credence/internal/testbed"
	"credence/internal/words"
)

// logStep is the time between the rows of a scenario that has only alert logs.
const logStep = 15 * time.Second

// Log is an alert log with the rows at which it is scored. It has no features until a Norm weighs it.
type Log struct {
	testbed.Sensor
	Alerts []*testbed.Alert
}

// origin is the log that holds an alert, and the sensor that it names.
type origin struct{ log, sensor string }

// names returns those of the log as a source, and of the sensor as one of its own.
func (o origin) names() (whole, part string) {
	whole = strings.TrimSpace(strings.TrimSuffix(" "+o.log, " alerts") + " alerts")
	return whole, whole + " (" + o.sensor + ")"
}

// SharedSensors names the sensors within logs that are sources of their own. Each must be in every
// scenario that has its log, to be learned, and a log must have a few such: many are hosts, not kinds of evidence.
func SharedSensors(scenarios []testbed.Scenario) (names []string) {
	const fewest, most = 2, 8
	shared := map[string][]string{}
	for _, scenario := range scenarios {
		seen, own := map[origin]bool{}, map[string][]string{}
		for _, alert := range scenario.Alerts {
			if from := (origin{alert.Log, alert.Sensor}); !seen[from] {
				whole, part := from.names()
				seen[from], own[whole] = true, append(own[whole], part)
			}
		}
		for whole, parts := range own {
			earlier, known := shared[whole]
			shared[whole] = lists.Where(lists.Distinct(parts), func(part string) bool {
				_, found := slices.BinarySearch(earlier, part)
				return (found || !known) && !strings.HasSuffix(part, " ()")
			})
		}
	}
	for _, parts := range shared {
		if fewest <= len(parts) && len(parts) <= most {
			names = append(names, parts...)
		}
	}
	return lists.Distinct(names)
}

// LogsOf returns a scenario's alert logs, with the named sensors set apart. Each has a row whenever a sensor has, since
// the absence of alerts is evidence too. Without sensors, a row ends each logStep from the first alert to the last.
func LogsOf(scenario *testbed.Scenario, apart []string) []Log {
	var rows []int64
	for _, sensor := range scenario.Sensors {
		rows = union(rows, sensor.Times)
	}
	if alerts := scenario.Alerts; len(scenario.Sensors) == 0 && len(alerts) > 0 {
		for at := fusion.WindowStart(alerts[0].Time.UnixNano(), logStep); at <= alerts[len(alerts)-1].Time.UnixNano(); at += int64(logStep) {
			rows = append(rows, at+int64(logStep)-1)
		}
	}
	var logs []Log
	places := map[origin]int{}
	for i, alert := range scenario.Alerts {
		from := origin{alert.Log, alert.Sensor}
		place, known := places[from]
		if !known {
			name, part := from.names()
			if spelled, found := words.Spelling(apart, part); found {
				name = spelled
			}
			if place = slices.IndexFunc(logs, func(log Log) bool { return log.Location == name }); place < 0 {
				place, logs = len(logs), append(logs, Log{Sensor: testbed.Sensor{Location: name, Times: rows}})
			}
			places[from] = place
		}
		logs[place].Alerts = append(logs[place].Alerts, &scenario.Alerts[i])
	}
	return logs
}

// Leading returns what gives a scenario its windows: its sensors, or without any its logs.
func Leading(scenario *testbed.Scenario, apart []string) []testbed.Sensor {
	if len(scenario.Sensors) > 0 {
		return scenario.Sensors
	}
	return lists.Map(LogsOf(scenario, apart), func(log Log) testbed.Sensor { return log.Sensor })
}

// Log returns the scenario's log of that name, or nil.
func (s Scenario) Log(name string) *Log {
	if i := slices.IndexFunc(s.Logs, func(log Log) bool { return log.Location == name }); i >= 0 {
		return &s.Logs[i]
	}
	return nil
}
