package triaging

import (
	"iter"
	"math"
	"slices"
	"sort"
	"time"

	"credence/internal/evaluate"
	"credence/internal/fusion"
	"credence/internal/triage"
)

// result is one day's. Without marked attacks, all but its counts of alerts and incidents are empty.
type result struct {
	Day       string `json:"day" label:"Day" role:"parameter"`
	Alerts    int    `json:"alerts" label:"Alerts a day"`
	Incidents int    `json:"incidents" label:"Incidents a day"`

	Attacks        float64 `json:"attacks" label:"Attacks a day"`
	Found          float64 `json:"attacks_found" label:"Attacks found a day"`
	FalseIncidents float64 `json:"false_incidents" label:"False incidents a day"`
	FalseMinutes   float64 `json:"false_host_minutes" label:"False host-minutes a day"`
	Delay          float64 `json:"delay_s" label:"Delay (s)"`
	// The rest judge the minutes that have alerts, as a fusion's windows are judged.
	F1             float64 `json:"f1" label:"F1"`
	Precision      float64 `json:"precision" label:"Precision"`
	Recall         float64 `json:"recall" label:"Recall"`
	TruePositives  float64 `json:"true_positives" label:"TP"`
	FalsePositives float64 `json:"false_positives" label:"FP"`
	FalseNegatives float64 `json:"false_negatives" label:"FN"`
}

// judge holds incidents against the marked attacks, one at a time.
type judge struct {
	*inputs
	marked bool
	byDay  []result
	// reach holds the latest end among the attacks up to each, and told when each was first raised.
	reach []triage.Instant
	told  map[int]triage.Instant
	// alarmed is by window with alerts.
	alarmed []bool
}

func newJudge(in *inputs, marked bool) *judge {
	j := &judge{inputs: in, marked: marked, told: map[int]triage.Instant{}, alarmed: make([]bool, len(in.windows))}
	for _, d := range in.days {
		j.byDay = append(j.byDay, result{Day: d.Start.Time().Format(time.DateOnly), Alerts: d.Alerts})
	}
	latest := triage.Instant(math.MinInt64)
	for _, attack := range in.attacks {
		latest = max(latest, attack.End)
		j.reach = append(j.reach, latest)
	}
	return j
}

// dayOf returns the last day with alerts that starts by an instant, or else the first.
func (j *judge) dayOf(t triage.Instant) int {
	return max(0, sort.Search(len(j.days), func(i int) bool { return j.days[i].Start > t })-1)
}

// during yields the attacks that touch some windows, on a host or, if that is empty, on any.
func (j *judge) during(first, last int64, host string) iter.Seq[int] {
	return func(yield func(int) bool) {
		i := sort.Search(len(j.reach), func(i int) bool { return j.reach[i].Window() >= first })
		for ; i < len(j.attacks) && j.attacks[i].Start.Window() <= last; i++ {
			if a := j.attacks[i]; a.End.Window() >= first && (host == "" || len(a.Hosts) == 0 || slices.Contains(a.Hosts, host)) && !yield(i) {
				return
			}
		}
	}
}

func (j *judge) add(incident triage.Incident) {
	r, first, last, isTrue := &j.byDay[j.dayOf(incident.Start)], incident.Start.Window(), incident.End.Window(), false
	r.Incidents++
	for _, host := range incident.Hosts {
		excused, next := int64(0), first
		for i := range j.during(first, last, host) {
			if told, known := j.told[i]; !known || incident.Raised < told {
				j.told[i] = incident.Raised
			}
			from, until := max(next, j.attacks[i].Start.Window()), min(last, j.attacks[i].End.Window())+1
			excused, next, isTrue = excused+max(0, until-from), max(next, until), true
		}
		r.FalseMinutes += float64(last - first + 1 - excused)
	}
	if !isTrue {
		r.FalseIncidents++
	}
	for at, _ := slices.BinarySearch(j.windows, first); at < len(j.windows) && j.windows[at] <= last; at++ {
		j.alarmed[at] = true
	}
}

func (j *judge) results() []result {
	for i, attack := range j.attacks {
		r := &j.byDay[j.dayOf(attack.Start)]
		r.Attacks++
		if told, found := j.told[i]; found {
			r.Found, r.Delay = r.Found+1, r.Delay+max(0, float64(told-attack.Start)/1000)
		}
	}
	counts := make([]evaluate.Counts, len(j.byDay))
	for at, window := range j.windows {
		w := evaluate.Judged{Verdict: fusion.Verdict{Decision: fusion.Normal}}
		for range j.during(window, window, "") {
			w.Attack = true
		}
		if j.alarmed[at] {
			w.Decision = fusion.Attack
		}
		counts[j.dayOf(triage.StartOf(window))].Count(w)
	}
	for i, c := range counts {
		r, none := &j.byDay[i], math.NaN()
		r.Delay, r.F1, r.Precision, r.Recall = r.Delay/r.Found, c.F1(), c.Precision(), c.Recall()
		r.TruePositives, r.FalsePositives, r.FalseNegatives = float64(c.TruePositives), float64(c.FalsePositives), float64(c.FalseNegatives)
		if !j.marked {
			*r = result{r.Day, r.Alerts, r.Incidents, none, none, none, none, none, none, none, none, none, none, none}
		}
	}
	return j.byDay
}

// eachRunOfAlerts takes every alert for an incident, and joins those on one host that follow each other.
func eachRunOfAlerts(alerts iter.Seq[triage.Alert], visit func(triage.Incident)) {
	runs := map[string]*triage.Incident{}
	for alert := range alerts {
		source, target := alert.Ends()
		for _, host := range [...]string{source, target} {
			if host == "" {
				continue
			}
			run := runs[host]
			if run == nil || alert.Time.Window()-run.End.Window()-1 > triage.MaxPause {
				if run != nil {
					visit(*run)
				}
				run = &triage.Incident{Start: alert.Time, Raised: alert.Time, Hosts: []string{host}}
				runs[host] = run
			}
			run.End = alert.Time
		}
	}
	for _, run := range runs {
		visit(*run)
	}
}
