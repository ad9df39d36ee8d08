package fusion

import (
	"time"

	"credence/internal/lists"
)

// Incident is a run of consecutive windows that were decided as attacks.
type Incident struct {
	Start   time.Time `json:"start"`
	End     time.Time `json:"end"`
	Windows int       `json:"windows"`
	// Peak is the highest score among the windows.
	Peak float64 `json:"peak"`
	// Distrusted holds the sorted sources that any of the windows distrusts.
	Distrusted []string `json:"distrusted,omitempty"`
}

// Incidents gathers the alarms among one recording's windows.
type Incidents struct {
	List []Incident
	// Pause is the longest time without an alarm that an incident outlasts.
	Pause time.Duration
	// open is set while the latest window was an attack.
	open bool
}

// Waits reports whether an alarm that starts at a time would come within the Pause of the last incident.
func (in *Incidents) Waits(start time.Time) bool {
	return in.Pause > 0 && len(in.List) > 0 && start.Sub(in.List[len(in.List)-1].End) <= in.Pause
}

// Add takes the next window, which has the given length.
func (in *Incidents) Add(w Window, length time.Duration) {
	goesOn := in.open && Consecutive(w.Start.Sub(in.List[len(in.List)-1].End)) || in.Waits(w.Start)
	if in.open = w.Decision == Attack; !in.open {
		return
	}
	if !goesOn {
		in.List = append(in.List, Incident{Start: w.Start})
	}
	last := &in.List[len(in.List)-1]
	last.End, last.Windows, last.Peak = w.Start.Add(length), last.Windows+1, max(last.Peak, w.Score)
	last.Distrusted = lists.Distinct(append(last.Distrusted, w.Distrusted...))
}
