package detect

import (
	"testing"

	"credence/internal/baseline"
)

func TestAReasonKeepsItsFirstCauseAndItsCommands(t *testing.T) {
	var incident Incident
	for window, name := range []string{"a", "a", "trip", "b", "c", "d", "b"} {
		found := baseline.Finding{Strength: float64(2 + window), Reason: name, Signal: name, Topic: baseline.Topic{Name: name}}
		if name == "trip" {
			found.Rank = baseline.OfCommand
		}
		incident.take([]cause{{Finding: found}}, int64(window))
	}
	if incident.Reason != "a. Also, trip. Also, c. Also, d. And 1 more." || incident.Signal != "a" || incident.strongest != 0 {
		t.Errorf("got %+v", incident)
	}
}
