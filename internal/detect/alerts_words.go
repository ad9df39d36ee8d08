package detect

import (
	"regexp"
	"time"

	"credence/internal/lists"
	"credence/internal/testbed"
)

// alertKinds sorts alerts by the first pattern that their message matches, for the paper's labels and
// for detectors of formats 1 and 2. "ARP" must start a word, as in "spp_arpspoof" but not in "sharp".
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

// countWords returns the features that a log's model reads if it has no norm.
func countWords(alerts []*testbed.Alert, rows []int64) (features []testbed.Feature) {
	known := kindCache{}
	for kind := range alertKinds {
		raised := lists.Where(alerts, func(a *testbed.Alert) bool { return known.kindOf(a.Message) == kind })
		times := lists.Map(raised, func(a *testbed.Alert) int64 { return a.Time.UnixNano() })
		for _, span := range alertSpans {
			features = append(features, testbed.Feature{Name: alertKinds[kind].name + "_alerts_" + span.String(), Values: recentCounts(times, rows, span)})
		}
	}
	return features
}
