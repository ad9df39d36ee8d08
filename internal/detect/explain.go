package detect

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"credence/internal/baseline"
	"credence/internal/classify"
	"credence/internal/fusion"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/testbed"
	"credence/internal/traffic"
)

// loudest returns the believed source that called a window's attack most strongly, with the window's score for its strength.
func loudest(w fusion.Window) []cause {
	if len(w.Sources) == 0 {
		return nil
	}
	source := slices.MaxFunc(w.Sources, func(a, b fusion.SourceMean) int {
		return cmp.Or(cmp.Compare((a.Score-0.5)*a.Reliability, (b.Score-0.5)*b.Reliability), cmp.Compare(a.Score, b.Score))
	})
	reason := fmt.Sprintf("%s scores %.2f", source.Name, source.Score)
	return []cause{{Finding: baseline.Finding{Strength: w.Score, Reason: reason}, source: source.Name, scored: true}}
}

// explainClassifiers gives each incident the top row of its strongest window, and the features that decided that.
func (d *Detector) explainClassifiers(ctx context.Context, scenario Scenario, found *Detection) {
	found.Incidents = d.gather(ctx, found.Scores, loudest)
	messages := map[*testbed.Sensor]map[int64]*Incident{}
	for i := range found.Incidents {
		incident := &found.Incidents[i]
		incident.Reason = incident.lead.Reason + "."
		at := slices.IndexFunc(d.Sources, func(t Trained) bool { return t.Name == incident.lead.source && !t.ReadyMade })
		if at < 0 {
			continue
		}
		trained := d.Sources[at]
		scores := found.Sources[slices.IndexFunc(found.Sources, func(s fusion.SourceScores) bool { return s.Name == trained.Name })]
		if trained.Log {
			incident.explainLog(scenario.Log(trained.view().Location), int64(d.Fuse.Window))
			continue
		}
		sensor := trained.in(scenario)
		first, _ := slices.BinarySearch(scores.Times, incident.strongest)
		end, _ := slices.BinarySearch(scores.Times, incident.strongest+int64(d.Fuse.Window))
		row := first + floats.MaxIdx(scores.Scores[first:end])
		var feature int
		if incident.Reason, feature = trained.explain(ctx, sensor, row); feature >= 0 && i < maxTraces {
			incident.Signal, incident.Trace = trained.Features[feature], trained.trace(sensor, feature, incident.strongest, d.Fuse)
		}
		if sensor.Traffic != nil {
			if messages[sensor] == nil {
				messages[sensor] = map[int64]*Incident{}
			}
			messages[sensor][sensor.Times[row]] = incident
		}
	}
	for sensor, wanted := range messages {
		halt.Raise(sensor.Traffic(ctx, func(m *traffic.Message) {
			if incident := wanted[m.Time]; incident != nil && isDecoded(m) {
				incident.blame(messageOf(m))
				delete(wanted, m.Time)
			}
		}))
	}
}

func isDecoded(m *traffic.Message) bool { return m.Role != traffic.Claim && m.Role != traffic.Packet }

// messageOf copies what blame needs.
func messageOf(m *traffic.Message) traffic.Message {
	kept := *m
	kept.Objects, kept.Points = slices.Clone(m.Objects[:min(1, len(m.Objects))]), slices.Clone(m.Points[:min(1, len(m.Points))])
	return kept
}

func (i *Incident) blame(m traffic.Message) {
	i.Hosts, i.Reason = []string{m.Src.Addr().String(), m.Dst.Addr().String()}, baseline.Describe(&m, nil)+"; "+i.Reason
}

// explainLog names the last alert by the end of the strongest window.
func (i *Incident) explainLog(log *Log, window int64) {
	end, _ := slices.BinarySearchFunc(log.Alerts, i.strongest+window, func(a *testbed.Alert, t int64) int { return cmp.Compare(a.Time.UnixNano(), t) })
	if end == 0 {
		return
	}
	alert := log.Alerts[end-1]
	if i.Reason = fmt.Sprintf("%s, after the alert %.120q.", i.lead.Reason, alert.Message); alert.Host != "" {
		i.Hosts = []string{alert.Host}
	}
}

// usual is what stands for a feature that is missing.
func (t Trained) usual(feature int) float64 {
	if len(t.Medians) == 0 {
		return 0
	}
	return t.Medians[feature]
}

// explain names the features whose usual values would lower a row's score most, one after another, until it
// is no alarm. It returns the first of them too, or -1.
func (t Trained) explain(ctx context.Context, sensor *testbed.Sensor, row int) (reason string, lead int) {
	const most = 3
	values := make([]float64, len(t.Features))
	for i, name := range t.Features {
		if values[i] = t.usual(i); !(Recordings{sensor}).Lack(name) {
			if column, _ := valuesOf(sensor, name); !math.IsNaN(column[row]) {
				values[i] = column[row]
			}
		}
	}
	var parts []string
	first := 0.0
	for lead = -1; len(parts) < most; {
		// Row i has feature i at its usual value, and the last row none.
		columns := lists.Map(values, func(value float64) []float64 { return slices.Repeat([]float64{value}, len(values)+1) })
		for i := range columns {
			columns[i][i] = t.usual(i)
		}
		scores := halt.Must(t.Fitted.Predict(ctx, halt.Must(classify.NewTable(columns)), classify.FirstRows(len(values)+1)))
		best, now := floats.MinIdx(scores), scores[len(values)]
		if first = max(first, now); scores[best] >= now || parts != nil && now <= 0.5 {
			break
		}
		if parts = append(parts, fmt.Sprintf("%s is %.4g", t.Features[best], values[best])); lead < 0 {
			lead = best
		}
		values[best] = t.usual(best)
	}
	if reason = fmt.Sprintf("%s scores %.2f", t.Name, first); parts != nil {
		reason += ", as " + strings.Join(parts, " and ")
	}
	return reason + ".", lead
}

// trace returns a feature's mean in the windows around one.
func (t Trained) trace(sensor *testbed.Sensor, feature int, around int64, settings fusion.Settings) (trace []Sample) {
	values, _ := valuesOf(sensor, t.Features[feature])
	reach := traceWindows * int64(settings.Window)
	rows := 0.0
	for row, _ := slices.BinarySearch(sensor.Times, around-reach); row < len(values) && sensor.Times[row] <= around+reach; row++ {
		if start := fusion.WindowStart(sensor.Times[row], settings.Window); !math.IsNaN(values[row]) {
			if len(trace) == 0 || trace[len(trace)-1].Start != start {
				trace, rows = append(trace, Sample{Start: start, Expected: t.usual(feature)}), 0
			}
			rows++
			trace[len(trace)-1].Value += (values[row] - trace[len(trace)-1].Value) / rows
		}
	}
	return trace
}
