package fusion

import (
	"slices"
	"time"
)

// Incident is a run of consecutive windows that were decided as attacks.
type Incident struct {
	Start   time.Time `json:"start"`
	End     time.Time `json:"end"`
	Windows int       `json:"windows"`
	// Peak is the highest score among the windows.
	Peak float64 `json:"peak"`
	// Distrusted holds the sorted sources that any of the windows distrusts.
	Distrusted []string `json:"distrusted"`
}

// Incidents returns the alarms among one scenario's windows of the given length,
// which are in order. Windows are consecutive as in Respond.
func Incidents(windows []Window, length time.Duration) []Incident {
	var incidents []Incident
	for i, w := range windows {
		if w.Decision != Attack {
			continue
		}
		if !follows(windows, i, length) || windows[i-1].Decision != Attack {
			incidents = append(incidents, Incident{Start: w.Start})
		}
		last := &incidents[len(incidents)-1]
		last.End, last.Windows, last.Peak = w.Start.Add(length), last.Windows+1, max(last.Peak, w.Score)
		last.Distrusted = append(last.Distrusted, w.Distrusted...)
		slices.Sort(last.Distrusted)
		last.Distrusted = slices.Compact(last.Distrusted)
	}
	return incidents
}
