package triaging

import (
	"context"
	"iter"
	"slices"
	"strings"

	"credence/internal/halt"
	"credence/internal/report"
	"credence/internal/tabular"
	"credence/internal/triage"
)

const alertsID = "alerts"

func (s spec) learning() *report.Sequel {
	return &report.Sequel{
		Label: "Learn an attack graph from these incidents", Table: alertsID, Kind: "learn", Field: "logs", Name: "Attack graph of the incidents",
	}
}

type alertRow struct {
	Time        string `json:"time" label:"Time"`
	Sensor      string `json:"sensor" label:"Sensor"`
	Signature   string `json:"signature" label:"Signature"`
	Source      string `json:"source" label:"Source"`
	Destination string `json:"destination" label:"Destination"`
	Incident    int    `json:"incident" label:"Incident"`
}

// alertsOf reads the logs again for the alerts that are the incidents' evidence.
func alertsOf(v view, incidents []triage.Incident) tabular.Stream {
	type key struct{ host, sensor, signature string }
	type span struct {
		first, last triage.Instant
		incident    int
	}
	each := func(ctx context.Context, yield func(alertRow, error) bool) (err error) {
		defer halt.Catch(&err)
		spans := map[key][]span{}
		for _, incident := range incidents {
			for _, e := range incident.Evidence {
				k := key{strings.ToLower(e.Host), e.Sensor, e.Name}
				spans[k] = append(spans[k], span{e.First, e.Last, incident.Number})
			}
		}
		in := halt.Must(v.Spec.read(ctx, v.Env))
		for a := range triage.Merge(halt.On(ctx), in.logs...) {
			source, target := a.Ends()
			for _, host := range [...]string{target, source} {
				within := spans[key{host, a.Sensor, a.Signature}]
				if at := slices.IndexFunc(within, func(s span) bool { return s.first <= a.Time && a.Time <= s.last }); at >= 0 {
					if !yield(alertRow{stamp(a.Time), a.Sensor, a.Signature, in.spellings.of(a.Source), in.spellings.of(a.Target), within[at].incident}, nil) {
						return nil
					}
					break
				}
			}
		}
		return nil
	}
	return tabular.StreamOf(func(ctx context.Context) iter.Seq2[alertRow, error] {
		return func(yield func(alertRow, error) bool) {
			if err := each(ctx, yield); err != nil {
				yield(alertRow{}, err)
			}
		}
	})
}
