package fusion

import (
	"fmt"
	"testing"
	"time"
)

func TestAnIncidentOutlastsItsPause(t *testing.T) {
	for pause, want := range map[time.Duration]string{0: "0-2:2 4-5:1 8-9:1 ", 2 * time.Hour: "0-5:3 8-9:1 ", 3 * time.Hour: "0-9:4 "} {
		in, got := Incidents{Pause: pause}, ""
		for hour, mark := range "xx..x...x." {
			w := Window{Start: time.Time{}.Add(time.Duration(hour) * time.Hour)}
			if w.Decision = Normal; mark == 'x' {
				w.Decision = Attack
			}
			in.Add(w, time.Hour)
		}
		for _, incident := range in.List {
			got += fmt.Sprintf("%d-%d:%d ", incident.Start.Hour(), incident.End.Hour(), incident.Windows)
		}
		if got != want {
			t.Errorf("with a pause of %v, got %q", pause, got)
		}
	}
}
