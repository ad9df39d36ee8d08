package detect

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"credence/internal/fusion"
	"credence/internal/lists"
	"credence/internal/testbed"
)

// alertKinds sorts alerts by the first pattern that their message matches, so
// that what is learned does not hang on the wording of one rule. "ARP" must start a
// word, as in "spp_arpspoof" but not in "sharp".
var alertKinds = []struct {
	name    string
	pattern *regexp.Regexp
}{
	{"arp", regexp.MustCompile(`(?i)(^|[^a-z])arp`)},
	{"dnp3", regexp.MustCompile(`(?i)dnp3`)},
	{otherAlerts, regexp.MustCompile(``)},
}

const otherAlerts = "other"

// kindCache holds places in alertKinds, as a log repeats a few messages many times.
type kindCache map[string]int

func (c kindCache) kindOf(message string) int {
	kind, known := c[message]
	if !known {
		for !alertKinds[kind].pattern.MatchString(message) {
			kind++
		}
		c[message] = kind
	}
	return kind
}

// AlertTimes returns the times of the DNP3 and ARP alerts, which the paper takes for the truth.
func AlertTimes(alerts []testbed.Alert) (times []int64) {
	known := kindCache{}
	for _, alert := range alerts {
		if alertKinds[known.kindOf(alert.Message)].name != otherAlerts {
			times = append(times, alert.Time.UnixNano())
		}
	}
	return times
}

// alertSpans are the times over which a row looks back.
var alertSpans = []time.Duration{5 * time.Second, 15 * time.Second}

// AlertSensor is a source that scores an alert log. It speaks only at times when a
// sensor does, so that it creates no window.
type AlertSensor struct{ Source }

// Source returns the source that a scorer of the view makes.
func (v View) Source(scorer Source) Source {
	if v.Log {
		return AlertSensor{scorer}
	}
	return scorer
}

// LogSensors turns each of a scenario's alert logs into a sensor that counts
// recent alerts. It has a row whenever another sensor has, since the absence of
// alerts is evidence too.
func LogSensors(scenario *testbed.Scenario) []testbed.Sensor {
	var rows []int64
	for _, sensor := range scenario.Sensors {
		rows = union(rows, sensor.Times)
	}

	var sensors []testbed.Sensor
	var raised [][][]int64 // by sensor and kind
	known := kindCache{}
	for _, alert := range scenario.Alerts {
		name := strings.TrimSpace(strings.TrimSuffix(" "+alert.Log, " alerts") + " alerts")
		i := slices.IndexFunc(sensors, func(s testbed.Sensor) bool { return s.Location == name })
		if i < 0 {
			i = len(sensors)
			sensors, raised = append(sensors, testbed.Sensor{Location: name, Times: rows}), append(raised, make([][]int64, len(alertKinds)))
		}
		kind := known.kindOf(alert.Message)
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
func pertinent(features []string, recordings Recordings) []string {
	specific := lists.Where(features, func(name string) bool { return !strings.HasPrefix(name, otherAlerts) })
	if slices.ContainsFunc(specific, recordings.Varies) {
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

// union merges two ascending lists of times, and keeps each time once.
func union(a, b []int64) []int64 {
	merged := make([]int64, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		if b[0] < a[0] {
			a, b = b, a
		}
		merged, a = append(merged, a[0]), a[1:]
	}
	return slices.Compact(append(append(merged, a...), b...))
}

// alongside returns a log's scores at the times when one of the sources has a row.
func alongside(log fusion.SourceScores, sources []fusion.SourceScores) fusion.SourceScores {
	return log.Keep(func(row int) bool {
		return slices.ContainsFunc(sources, func(s fusion.SourceScores) bool {
			_, found := slices.BinarySearch(s.Times, log.Times[row])
			return found
		})
	})
}
