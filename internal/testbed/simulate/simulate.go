// Package simulate generates a stand-in for the testbed of Sahu and Davis: a
// DNP3 master that polls a substation while an intruder on the substation's
// network spoofs ARP and rewrites commands and measurements.
package simulate

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"credence/internal/seed"
	"credence/internal/testbed"
	"credence/internal/testbed/features"
	"credence/internal/traffic"
)

// useCase is one of the paper's four attacks.
type useCase int

const (
	tripBreakers useCase = iota + 1
	lowerSetPoints
	falsifyReadings
	hideContingency
)

// plan is what a scenario's name tells.
type plan struct {
	useCase     useCase
	outstations int
	pollSeconds int
}

func (p plan) name() string {
	return fmt.Sprintf("UC%d_%dOS_%d", p.useCase, p.outstations, p.pollSeconds)
}

// plans lists the paper's scenarios in the order of their names.
var plans = []plan{
	{tripBreakers, 10, 30}, {tripBreakers, 10, 60},
	{lowerSetPoints, 10, 30}, {lowerSetPoints, 10, 60}, {lowerSetPoints, 5, 30}, {lowerSetPoints, 5, 60},
	{falsifyReadings, 10, 30}, {falsifyReadings, 10, 60}, {falsifyReadings, 5, 30}, {falsifyReadings, 5, 60},
	{hideContingency, 10, 30}, {hideContingency, 10, 60}, {hideContingency, 5, 30}, {hideContingency, 5, 60},
}

// location is where a sensor listens.
type location int

const (
	atMaster location = iota
	atOutstation
	atRouter
)

var locationNames = [...]string{atMaster: "master", atOutstation: "outstation", atRouter: "router"}

// Testbed returns the paper's 14 scenarios, simulated. Equal seeds give equal data.
func Testbed(seed uint64) *testbed.Dataset {
	dataset := &testbed.Dataset{Simulated: true}
	start := time.Date(2024, time.January, 15, 8, 0, 0, 0, time.UTC)
	for _, p := range plans {
		dataset.Scenarios = append(dataset.Scenarios, record(p, start, seed).scenario())
		start = start.Add(30 * time.Minute)
	}
	return dataset
}

// recording is one scenario in the making. Its times are seconds from start.
type recording struct {
	plan
	random   *rand.Rand
	start    time.Time
	duration float64

	network  network
	intruder intruder
	stations []station

	events [len(locationNames)][]traffic.Message
	alerts []testbed.Alert
}

func record(p plan, start time.Time, parent uint64) *recording {
	r := &recording{plan: p, start: start, random: seed.Rand(parent, "simulate", p.name())}
	r.duration = r.uniform(600, 900)
	r.network = r.newNetwork()
	r.intruder = r.newIntruder()
	for i := range p.outstations {
		r.stations = append(r.stations, r.newStation(i))
	}
	r.routineARP()
	r.spoofARP()
	r.falseAlerts()
	r.operate()

	for _, events := range r.events {
		slices.SortStableFunc(events, func(a, b traffic.Message) int { return cmp.Compare(a.Time, b.Time) })
	}
	slices.SortStableFunc(r.alerts, func(a, b testbed.Alert) int { return a.Time.Compare(b.Time) })
	return r
}

func (r *recording) scenario() testbed.Scenario {
	attack := r.intruder.active
	scenario := testbed.Scenario{
		Name:    r.name(),
		Marked:  true,
		Attacks: []testbed.Interval{{Start: r.clock(attack.from).UnixNano(), End: r.clock(attack.to).UnixNano()}},
		Alerts:  r.alerts,
	}
	for at, events := range r.events {
		sensor := features.Extract(events).Sensor(locationNames[at])
		sensor.Traffic = func(ctx context.Context, visit func(*traffic.Message)) error {
			for i := range events {
				visit(&events[i])
			}
			return ctx.Err()
		}
		scenario.Sensors = append(scenario.Sensors, sensor)
	}
	return scenario
}

// clock returns the time of day at t, to the microsecond as in a capture.
func (r *recording) clock(t float64) time.Time {
	return r.start.Add(time.Duration(t*1e6) * time.Microsecond)
}

// capture shows an event to a sensor, which may miss it.
func (r *recording) capture(at location, t float64, event traffic.Message) {
	missRate := quietMissRate
	if r.network.overloaded[at].cover(t) {
		missRate = overloadedMissRate
	}
	if !r.chance(missRate) {
		event.Time = r.clock(t).UnixNano()
		r.events[at] = append(r.events[at], event)
	}
}
