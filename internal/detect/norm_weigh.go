package detect

import (
	"math"
	"slices"
	"time"

	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/testbed"
	"credence/internal/unusual"
)

const (
	// A weight below unusualFrom, odds of 20, counts as none. A few scenarios would teach
	// a model to read meaning into any noise that happens to precede their attacks, such as a ping flood.
	unusualFrom = 3
	// lookBack is the most windows over which a row looks back.
	lookBack = 15
)

// LogFeatures is the most features that a log gets.
const LogFeatures = 2 * len(logSpans)

var logSpans = [...]time.Duration{5 * time.Second, 15 * time.Second, time.Minute, 5 * time.Minute, 15 * time.Minute}

// follow gives visit the alerts of each window that ends by the last row, with all that is known by then. It returns what is known at the end.
func (n *Norm) follow(stop halt.Signal, alerts []*testbed.Alert, rows []int64, visit func(*unusual.Norm, []*testbed.Alert)) *unusual.Norm {
	if len(rows) == 0 {
		return unusual.NewNorm(0)
	}
	first := n.windowOf(rows[0]) - lookBack
	known := unusual.NewNorm(first)
	known.Recall(n.Calm)
	for _, row := range rows {
		open := n.windowOf(row + 1)
		for stop.Check(); len(alerts) > 0 && n.windowOf(alerts[0].Time.UnixNano()) < open; stop.Check() {
			window, count := n.windowOf(alerts[0].Time.UnixNano()), 1
			for count < len(alerts) && n.windowOf(alerts[count].Time.UnixNano()) == window {
				count++
			}
			if window >= first {
				known.Advance(window)
				visit(known, alerts[:count])
			}
			alerts = alerts[count:]
		}
		// Silence is time on watch too.
		known.Advance(open)
	}
	return known
}

// judge returns the unusual alerts of one window, and the greatest weight that a sensor gives a host.
func (n *Norm) judge(known *unusual.Norm, alerts []*testbed.Alert, hold bool) (odd []*testbed.Alert, heaviest float64) {
	type place struct{ sensor, host string }
	for _, at := range lists.GroupBy(alerts, func(a *testbed.Alert) place { return place{a.Sensor, a.Host} }) {
		var weights []float64
		for _, alike := range lists.GroupBy(at.Items, signatureOf) {
			track := known.Track(unusual.Kind{Sensor: at.Key.sensor, Name: alike.Key}, at.Key.host)
			if track == nil {
				continue
			}
			finding := known.Weigh(track, len(alike.Items))
			// A few minutes of calm give even a new signature little weight.
			if weights = append(weights, finding.Weight()); finding.Weight() >= unusualFrom || finding.Anywhere == 0 {
				if odd = append(odd, alike.Items...); hold {
					known.Hold(track)
				}
			}
		}
		heaviest = max(heaviest, unusual.Together(weights))
	}
	return odd, heaviest
}

func (n *Norm) tells(alert *testbed.Alert) bool {
	_, found := slices.BinarySearch(n.Telling, signatureOf(alert))
	return found
}

// Weigh returns a log's features: the recent alerts that are telling or unusual, and their greatest
// weight. A row knows a telling alert at once, and an unusual one when its window has ended.
func (n *Norm) Weigh(stop halt.Signal, log *Log) *testbed.Sensor {
	suspects := lists.Map(lists.Where(log.Alerts, n.tells), func(a *testbed.Alert) int64 { return a.Time.UnixNano() })
	var ends []int64
	var weights []float64
	n.follow(stop, log.Alerts, log.Times, func(known *unusual.Norm, alerts []*testbed.Alert) {
		// An attack fills much of a short recording, and must not become its norm. A long one has new routines to learn.
		odd, weight := n.judge(known, alerts, n.Window == shortWindow)
		end := (n.windowOf(alerts[0].Time.UnixNano())+1)*int64(n.Window) - 1
		suspects = append(suspects, slices.Repeat([]int64{end}, len(slices.DeleteFunc(odd, n.tells)))...)
		if weight >= unusualFrom {
			// Whole numbers keep a model from knowing a training window by its weight.
			ends, weights = append(ends, end), append(weights, math.Floor(weight))
		}
	})
	slices.Sort(suspects)
	sensor := &testbed.Sensor{Location: log.Location, Times: log.Times}
	for _, span := range lists.Where(logSpans[:], func(span time.Duration) bool { return span <= lookBack*n.Window }) {
		stop.Check()
		heaviest := recentCounts(ends, log.Times, span)
		for row, count := range heaviest {
			if count > 0 {
				next, _ := slices.BinarySearch(ends, log.Times[row]+1)
				heaviest[row] = slices.Max(weights[next-int(count) : next])
			}
		}
		sensor.Features = append(sensor.Features,
			testbed.Feature{Name: "suspect_alerts_" + span.String(), Domain: testbed.Cyber, Values: recentCounts(suspects, log.Times, span)},
			testbed.Feature{Name: "weight_" + span.String(), Domain: testbed.Cyber, Values: heaviest})
	}
	return sensor
}
