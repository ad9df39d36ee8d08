// Package simulate draws alert logs of many attacks on a known graph, among
// false and routine alerts.
package simulate

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"credence/internal/bayes"
	"credence/internal/episode"
	"credence/internal/halt"
)

// Alert is a row of a log.
type Alert struct {
	Time                           time.Time
	Signature, Source, Destination string
}

// Settings describe a log.
type Settings struct {
	// Attacks come 400 in 30 days, so more of them make a longer log, not a busier one.
	Attacks int
	// Each node's median delay after its cause is drawn from this positive range,
	// evenly in the logarithm.
	ShortestDelay, LongestDelay time.Duration
	// Miss, at most 0.5, is the mean chance that a step raises no alert. Each node
	// has its own, from 0 to twice that.
	Miss float64
	// FalseAlerts is the mean number of a node's false bursts for each attack. The
	// noisiest node has up to 25 times as many as the quietest.
	FalseAlerts float64
	// Routine is the number of signatures that belong to no attack.
	Routine int
	// With Pivots a step comes from the host that its cause reached, so that no
	// address names an attack. Otherwise an attack keeps one outside source.
	Pivots bool
}

// DefaultSettings returns a month of 400 attacks from outside.
func DefaultSettings() Settings {
	return Settings{Attacks: 400, ShortestDelay: time.Minute, LongestDelay: 15 * time.Minute, Miss: 0.15, FalseAlerts: 0.12, Routine: 20}
}

const (
	day          = 24 * 60 * 60
	attacksADay  = 400.0 / 30
	routineRate  = 2.5 // bursts of a routine signature for each attack
	rateSpread   = 25
	delaySigma   = 0.8
	clockJitter  = 2 // seconds either way
	burstSpacing = 5 // seconds
	// A burst's size has a Pareto tail, and this mean.
	burstShape, longestBurst, meanBurst = 1.2, 200, 3.9
)

var firstDay = time.Date(2025, time.March, 3, 0, 0, 0, 0, time.UTC)

// Size returns the number of alerts to expect if every attack reaches every node.
func (s Settings) Size(nodes int) float64 {
	return meanBurst * float64(s.Attacks) * (float64(nodes)*(1+s.FalseAlerts) + routineRate*float64(s.Routine))
}

// Log draws a log, sorted by time, from a valid model without tables. A node's
// signature is its name.
func Log(stop halt.Signal, model *bayes.Model, settings Settings, rng *rand.Rand) []Alert {
	place := site{
		signatures: model.Names(), routine: routineNames(model, settings.Routine),
		inside: addresses(10, 1, 0, max(500, 2*len(model.Nodes))), outside: outsiders(),
	}
	return place.log(stop, model, settings, rng)
}

// Gather returns the alerts as one log, ready to be grouped into episodes.
func Gather(stop halt.Signal, alerts []Alert) *episode.Log {
	var log episode.Log
	for _, alert := range alerts {
		stop.Check()
		log.Add(0, float64(alert.Time.Unix()), alert.Signature, alert.Source, alert.Destination)
	}
	return &log
}

func routineNames(model *bayes.Model, count int) (names []string) {
	taken := model.Positions()
	for number := 1; len(names) < count; number++ {
		name := fmt.Sprint("routine ", number)
		if _, clash := taken[name]; !clash {
			names = append(names, name)
		}
	}
	return names
}

func addresses(a, b, c, count int) []string {
	list := make([]string, count)
	for i := range list {
		list[i] = fmt.Sprintf("%d.%d.%d.%d", a, b, c+i/250, 1+i%250)
	}
	return list
}

// outsiders are in the range that RFC 2544 sets aside for benchmarks.
func outsiders() []string { return addresses(198, 18, 0, 2000) }

// site names what a log is made of. Attacks and routine alerts draw on the same
// addresses, so that none tells them apart.
type site struct {
	// signatures has one for each node, or "" where no sensor looks.
	signatures []string
	// targets has each node's host. If it is nil, every attack picks its own.
	targets                  []string
	routine, inside, outside []string
}

// recorder writes one log.
type recorder struct {
	site
	Settings
	stop   halt.Signal
	rng    *rand.Rand
	alerts []Alert
}

func (s site) log(stop halt.Signal, model *bayes.Model, settings Settings, rng *rand.Rand) []Alert {
	r := recorder{site: s, Settings: settings, stop: stop, rng: rng}
	// To grow so long a list would take seconds at a time.
	r.alerts = make([]Alert, 0, int(settings.Size(len(model.Nodes))))
	stages := stagesOf(model, settings, rng)
	misses := make([]float64, len(model.Nodes))
	for node := range misses {
		misses[node] = 2 * settings.Miss * rng.Float64()
	}
	for range settings.Attacks {
		stop.Check()
		r.attack(walk(stages, len(model.Nodes), rng), misses)
	}
	for _, signature := range s.signatures {
		r.background(signature, settings.FalseAlerts)
	}
	for _, signature := range s.routine {
		r.background(signature, routineRate)
	}
	halt.Sort(stop, r.alerts, func(a, b Alert) int { return a.Time.Compare(b.Time) })
	return r.alerts
}

func (r *recorder) attack(steps []step, misses []float64) {
	began, outsider, targets := r.officeHours(), r.pick(r.outside), r.targets
	if targets == nil {
		targets = r.inside[:len(r.signatures)]
		for i := range targets {
			other := i + r.rng.IntN(len(r.inside)-i)
			r.inside[i], r.inside[other] = r.inside[other], r.inside[i]
		}
	}
	// footholds has the host from which the attacker goes on after each step.
	footholds := make([]string, len(r.signatures))
	for _, step := range steps {
		source := outsider
		if r.Pivots && step.cause != noCause {
			source = footholds[step.cause]
		}
		footholds[step.node] = cmp.Or(targets[step.node], source)
		if r.rng.Float64() >= misses[step.node] {
			r.burst(began+step.at, r.signatures[step.node], source, targets[step.node])
		}
	}
}

// background adds bursts that nothing caused, at a rate for each attack that is
// drawn about the mean.
func (r *recorder) background(signature string, mean float64) {
	rate := mean * logUniform(1, rateSpread, r.rng) * math.Log(rateSpread) / (rateSpread - 1)
	for range int(rate*float64(r.Attacks) + r.rng.Float64()) {
		r.stop.Check()
		sources := r.inside
		if r.rng.IntN(2) == 0 {
			sources = r.outside
		}
		r.burst(r.officeHours(), signature, r.pick(sources), r.pick(r.inside))
	}
}

// burst adds a run of alerts, stamped to the second by a clock that wavers.
func (r *recorder) burst(at float64, signature, source, destination string) {
	if signature == "" {
		return
	}
	for range int(min(longestBurst, math.Exp(r.rng.ExpFloat64()/burstShape))) {
		stamp := math.Floor(at + clockJitter*(2*r.rng.Float64()-1))
		r.alerts = append(r.alerts, Alert{time.Unix(firstDay.Unix()+int64(stamp), 0).UTC(), signature, source, destination})
		at += burstSpacing * r.rng.ExpFloat64()
	}
}

// officeHours returns a time in the log, in seconds. Five in six fall between
// 08:00 and 18:00.
func (r *recorder) officeHours() float64 {
	const opening, hours, roundTheClock = 8 * 3600, 10 * 3600, 0.3
	midnight := float64(day * r.rng.Int64N(int64(max(1, math.Round(float64(r.Attacks)/attacksADay)))))
	if r.rng.Float64() < roundTheClock {
		return midnight + day*r.rng.Float64()
	}
	return midnight + opening + hours*r.rng.Float64()
}

func (r *recorder) pick(hosts []string) string { return hosts[r.rng.IntN(len(hosts))] }

func logUniform(low, high float64, rng *rand.Rand) float64 {
	return low * math.Pow(high/low, rng.Float64())
}
