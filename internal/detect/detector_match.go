package detect

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"credence/internal/fusion"
	"credence/internal/lists"
	"credence/internal/omission"
	"credence/internal/testbed"
	"credence/internal/words"
)

// Check returns the error that Detect would give for a scenario's sensors, or
// else what it would leave out.
func (d *Detector) Check(scenario *testbed.Scenario) (omission.List, error) {
	if d.Baseline != nil {
		_, leftOut, err := d.matchSites(scenario)
		return leftOut, err
	}
	target, err := d.match(scenario)
	if err != nil {
		return nil, err
	}
	var leftOut omission.List
	leave := func(what, name, why string) {
		leftOut.Add(omission.Of(what, name, why).In(strconv.Quote(scenario.Name)))
	}
	for _, sensor := range target.Sensors {
		if !sensor.Scored && slices.Contains(d.Unused, sensor.Location) {
			leave("sensor", sensor.Location, "the detector learned nothing from that location")
		}
	}
	logs := d.locations(func(s Trained) bool { return s.Log })
	for _, log := range target.Logs {
		if !slices.Contains(logs, log.Location) {
			leave("log", log.Location, "the detector learned "+cmp.Or(strings.Join(logs, ", "), "from no alert log")+", and has no model for another")
		}
	}
	for _, trained := range d.Sources {
		if !trained.Log && !slices.ContainsFunc(target.Sensors, func(s testbed.Sensor) bool { return s.Location == fusion.LocationOf(trained.Name) }) {
			leave("source", trained.Name, "the detector learned it, but the data has nothing from there")
		}
	}
	return leftOut, nil
}

// match returns the scenario with its locations spelled as the detector learned
// them. It refuses a sensor that no model can read.
func (d *Detector) match(scenario *testbed.Scenario) (Scenario, error) {
	respelled := *scenario
	respelled.Sensors = slices.Clone(scenario.Sensors)
	target := Scenario{&respelled, LogsOf(scenario, d.locations(func(t Trained) bool { return t.Norm != nil }))}
	learned := append(d.locations(func(Trained) bool { return true }), d.Unused...)
	for i, sensor := range target.Sensors {
		target.Sensors[i].Location, _ = words.Spelling(learned, sensor.Location)
	}
	for i, log := range target.Logs {
		target.Logs[i].Location, _ = words.Spelling(learned, log.Location)
	}
	if len(target.Sensors) == 0 && !slices.ContainsFunc(d.Sources, func(t Trained) bool { return t.Norm != nil && t.in(target) != nil }) {
		return target, fmt.Errorf("scenario %s has no rows to score: it lacks captures and tables, and the detector has no norm for any of its logs", scenario.Name)
	}
	known := append(d.locations(func(s Trained) bool { return !s.Log && !s.ReadyMade }), d.Unused...)
	for _, sensor := range target.Sensors {
		if !sensor.Scored && !slices.Contains(known, sensor.Location) {
			return target, fmt.Errorf("scenario %s: the detector has no model for the location %q; it knows %s",
				scenario.Name, sensor.Location, cmp.Or(strings.Join(known, ", "), "only ready-made scores"))
		}
	}
	for _, trained := range d.Sources {
		sensor := trained.in(target)
		if sensor == nil || trained.Log {
			continue
		}
		if missing := trained.lacking(sensor); missing != nil {
			return target, fmt.Errorf("scenario %s: source %s lacks features that the detector learned from %s: %s",
				scenario.Name, trained.Name, cmp.Or(string(d.Input), "its data"), strings.Join(missing, ", "))
		}
	}
	return target, nil
}

// locations returns the sorted locations of some of the sources.
func (d *Detector) locations(wanted func(Trained) bool) []string {
	return lists.Distinct(lists.Map(lists.Where(d.Sources, wanted), func(s Trained) string { return fusion.LocationOf(s.Name) }))
}
