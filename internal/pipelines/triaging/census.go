package triaging

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"credence/internal/fusion"
	"credence/internal/lists"
	"credence/internal/triage"
)

const hour, day = triage.Instant(time.Hour / time.Millisecond), 24 * hour

// A signature is routine if it comes in routineHours different hours, and once a day or more outside incidents. The commonest maxRoutine are kept.
const routineHours, maxRoutine = 3, 1000

// census counts the alerts to triage, whatever the method.
type census struct {
	overview overview
	// days holds those with alerts, and windows the windows.
	days    []volume
	windows []int64
}

// overview is what a page says of all the alerts.
type overview struct {
	Alerts int            `json:"alerts"`
	First  triage.Instant `json:"first"`
	Last   triage.Instant `json:"last"`
	// Sensors and Routine have the busiest first.
	Sensors []string    `json:"sensors"`
	Routine []signature `json:"routine"`
	Hours   []volume    `json:"hours"`
}

type volume struct {
	Start  triage.Instant `json:"start"`
	Alerts int            `json:"alerts"`
}

type signature struct {
	Signature string  `json:"signature" label:"Signature"`
	Sensor    string  `json:"sensor" label:"Sensor" role:"parameter"`
	Rate      float64 `json:"alerts_a_day" label:"Alerts a day"`
	Alerts    int     `json:"alerts" label:"Alerts"`
	Hours     int     `json:"hours" label:"Hours with any"`
	lastHour  int
}

func roundDown(t, length triage.Instant) triage.Instant {
	return triage.Instant(fusion.WindowStart(int64(t), time.Duration(length)))
}

func addTo(volumes []volume, t, length triage.Instant, alerts int) []volume {
	if len(volumes) == 0 || t >= volumes[len(volumes)-1].Start+length {
		volumes = append(volumes, volume{Start: roundDown(t, length)})
	}
	volumes[len(volumes)-1].Alerts += alerts
	return volumes
}

func coarsen(hours []volume, length triage.Instant) (coarse []volume) {
	for _, v := range hours {
		coarse = addTo(coarse, v.Start, length, v.Alerts)
	}
	return coarse
}

func takeCensus(alerts iter.Seq[triage.Alert]) (c census) {
	o, signatures := &c.overview, map[[2]string]*signature{}
	for alert := range alerts {
		if o.Alerts++; o.Alerts == 1 {
			o.First = alert.Time
		}
		o.Last, o.Hours = alert.Time, addTo(o.Hours, alert.Time, hour, 1)
		if window := alert.Time.Window(); len(c.windows) == 0 || c.windows[len(c.windows)-1] != window {
			c.windows = append(c.windows, window)
		}
		s := signatures[[2]string{alert.Sensor, alert.Signature}]
		if s == nil {
			s = &signature{Sensor: alert.Sensor, Signature: alert.Signature}
			signatures[[2]string{alert.Sensor, alert.Signature}] = s
		}
		if s.Alerts++; s.lastHour != len(o.Hours) {
			s.Hours, s.lastHour = s.Hours+1, len(o.Hours)
		}
	}
	bySensor := map[string]int{}
	for _, s := range signatures {
		if bySensor[s.Sensor] += s.Alerts; s.Hours >= routineHours {
			o.Routine = append(o.Routine, *s)
		}
	}
	o.Sensors = slices.SortedFunc(maps.Keys(bySensor), func(a, b string) int { return cmp.Or(bySensor[b]-bySensor[a], strings.Compare(a, b)) })
	c.days = coarsen(o.Hours, day)
	return c
}

// days returns the time on which rates are reckoned. Whole days without an alert are pauses in the logs.
func (o overview) days() float64 {
	days := coarsen(o.Hours, day)
	if len(days) == 0 {
		return 0
	}
	unwatched := (o.First - days[0].Start) + (days[len(days)-1].Start + day - o.Last)
	return float64(max(hour, triage.Instant(len(days))*day-unwatched)) / float64(day)
}

// without returns the overview whose routine leaves out the incidents' evidence.
func (o overview) without(incidents []triage.Incident) overview {
	// An alert between two of an incident's hosts is evidence at both ends.
	unusual := map[[2]string]int{}
	for _, incident := range incidents {
		for _, kind := range lists.GroupBy(incident.Evidence, func(e triage.Evidence) [2]string { return [2]string{e.Sensor, e.Name} }) {
			ends := map[bool]int{}
			for _, e := range kind.Items {
				ends[e.Sent] += e.Alerts
			}
			unusual[kind.Key] += max(ends[true], ends[false])
		}
	}
	days, all := o.days(), o.Routine
	o.Routine = nil
	for _, s := range all {
		s.Alerts -= unusual[[2]string{s.Sensor, s.Signature}]
		if s.Rate = float64(s.Alerts) / days; s.Rate >= 1 {
			o.Routine = append(o.Routine, s)
		}
	}
	slices.SortFunc(o.Routine, func(a, b signature) int {
		return cmp.Or(b.Alerts-a.Alerts, strings.Compare(a.Sensor, b.Sensor), strings.Compare(a.Signature, b.Signature))
	})
	o.Routine = o.Routine[:min(len(o.Routine), maxRoutine)]
	return o
}
