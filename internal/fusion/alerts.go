package fusion

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"credence/internal/testbed"
)

// alertKinds sorts alerts by the first pattern that their message matches, so
// that what is learned does not hang on the wording of one rule.
var alertKinds = []struct {
	name    string
	pattern *regexp.Regexp
}{
	{"arp", regexp.MustCompile(`(?i)(^|[^a-z])arp`)},
	{"dnp3", regexp.MustCompile(`(?i)dnp3`)},
	{otherAlerts, regexp.MustCompile(``)},
}

const otherAlerts = "other"

// alertSpans are the times over which a row looks back.
var alertSpans = []time.Duration{5 * time.Second, 15 * time.Second}

// logSensors turns each of a scenario's alert logs into a sensor that counts
// recent alerts. It has a row whenever another sensor has, since the absence of
// alerts is evidence too.
func logSensors(scenario *testbed.Scenario) []testbed.Sensor {
	var rows []int64
	for _, sensor := range scenario.Sensors {
		rows = append(rows, sensor.Times...)
	}
	slices.Sort(rows)
	rows = slices.Compact(rows)

	var sensors []testbed.Sensor
	var raised [][][]int64 // by sensor and kind
	kindOf := map[string]int{}
	for _, alert := range scenario.Alerts {
		name := strings.TrimSpace(strings.TrimSuffix(" "+alert.Log, " alerts") + " alerts")
		i := slices.IndexFunc(sensors, func(s testbed.Sensor) bool { return s.Location == name })
		if i < 0 {
			i = len(sensors)
			sensors, raised = append(sensors, testbed.Sensor{Location: name, Times: rows}), append(raised, make([][]int64, len(alertKinds)))
		}
		kind, known := kindOf[alert.Message]
		if !known {
			for !alertKinds[kind].pattern.MatchString(alert.Message) {
				kind++
			}
			kindOf[alert.Message] = kind
		}
		raised[i][kind] = append(raised[i][kind], alert.Time.UnixNano())
	}
	for i := range sensors {
		for kind, times := range raised[i] {
			for _, span := range alertSpans {
				sensors[i].Features = append(sensors[i].Features, testbed.Feature{
					Name: alertKinds[kind].name + "_alerts_" + span.String(), Domain: testbed.Cyber, Values: recentCounts(times, rows, span),
				})
			}
		}
	}
	return sensors
}

// pertinent drops the counts of other alerts, unless the log has nothing else to
// offer. A few scenarios would teach a model to read meaning into any noise that
// happens to precede their attacks, such as a ping flood.
func pertinent(features []string, recordings []recording) []string {
	specific := slices.DeleteFunc(slices.Clone(features), func(name string) bool { return strings.HasPrefix(name, otherAlerts) })
	if slices.ContainsFunc(specific, func(name string) bool { return varies(recordings, name) }) {
		return specific
	}
	return features
}

// recentCounts counts the events in the span up to each row. Both ascend.
func recentCounts(events, rows []int64, span time.Duration) []float64 {
	counts := make([]float64, len(rows))
	first, next := 0, 0
	for i, now := range rows {
		for next < len(events) && events[next] <= now {
			next++
		}
		for first < next && now-events[first] >= int64(span) {
			first++
		}
		counts[i] = float64(next - first)
	}
	return counts
}

// alongside returns a log's scores at the times when one of the sources has a
// row, so that the log creates no window.
func alongside(log SourceScores, sources []SourceScores) SourceScores {
	return log.keep(func(row int) bool {
		return slices.ContainsFunc(sources, func(s SourceScores) bool {
			_, found := slices.BinarySearch(s.Times, log.Times[row])
			return found
		})
	})
}
