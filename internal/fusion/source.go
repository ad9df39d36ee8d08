package fusion

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"credence/internal/classify"
	"credence/internal/testbed"
)

// source is the part of a sensor that one classifier reads.
type source struct {
	location string
	domain   testbed.Domain // empty for both
	only     FeatureSet
	log      bool // whether the sensor is an alert log
}

func (s source) name() string {
	if s.domain == "" {
		return s.location
	}
	return s.location + "/" + string(s.domain)
}

// locationOf returns the location in a source's name.
func locationOf(name string) string {
	for _, domain := range []testbed.Domain{testbed.Cyber, testbed.Physical} {
		if location, found := strings.CutSuffix(name, "/"+string(domain)); found {
			return location
		}
	}
	return name
}

// readyMade returns the scores of the sensors that bring their own.
func readyMade(scenario *testbed.Scenario) []SourceScores {
	var sources []SourceScores
	for _, sensor := range scenario.Sensors {
		if sensor.Scored && len(sensor.Features) > 0 {
			if source := (SourceScores{Name: sensor.Location, Times: sensor.Times, Scores: sensor.Features[0].Values}).spoken(); len(source.Times) > 0 {
				sources = append(sources, source)
			}
		}
	}
	return sources
}

func (s source) reads(feature testbed.Feature) bool {
	return (s.domain == "" || s.domain == feature.Domain) &&
		(s.only == AllFeatures || s.only == FeatureSet(feature.Domain))
}

// recording is what one source saw in one scenario.
type recording struct {
	*testbed.Sensor
	scenario labelled
}

// in returns the source's recording, if it has rows and features in the scenario.
func (s source) in(scenario labelled) (recording, bool) {
	sensors := scenario.Sensors
	if s.log {
		sensors = scenario.logs
	}
	for i := range sensors {
		sensor := &sensors[i]
		if sensor.Location == s.location && !sensor.Scored && len(sensor.Times) > 0 && slices.ContainsFunc(sensor.Features, s.reads) {
			return recording{sensor, scenario}, true
		}
	}
	return recording{}, false
}

// inAll returns the source's recordings in the scenarios that have one.
func (s source) inAll(scenarios []labelled) []recording {
	var recordings []recording
	for _, scenario := range scenarios {
		if r, ok := s.in(scenario); ok {
			recordings = append(recordings, r)
		}
	}
	return recordings
}

// sourcesOf returns the sources that the scenarios' sensors could be, by name.
func sourcesOf(scenarios []labelled, settings ScoreSettings) []source {
	domains := []testbed.Domain{""}
	if settings.Architecture == ByLocationAndDomain {
		domains = []testbed.Domain{testbed.Cyber, testbed.Physical}
	}
	only := cmp.Or(settings.Features, AllFeatures)
	var sources []source
	for _, scenario := range scenarios {
		for _, sensor := range scenario.Sensors {
			for _, domain := range domains {
				sources = append(sources, source{location: sensor.Location, domain: domain, only: only})
			}
		}
		for _, log := range scenario.logs {
			sources = append(sources, source{location: log.Location, only: only, log: true})
		}
	}
	slices.SortFunc(sources, func(a, b source) int { return strings.Compare(a.name(), b.name()) })
	return slices.Compact(sources)
}

func featureIndex(sensor *testbed.Sensor, name string) int {
	return slices.IndexFunc(sensor.Features, func(f testbed.Feature) bool { return f.Name == name })
}

func rowCount(recordings []recording) int {
	rows := 0
	for _, r := range recordings {
		rows += len(r.Times)
	}
	return rows
}

// features returns the names of what the source reads in any of the recordings.
// They are sorted, so that the order of a file's columns changes nothing.
func (s source) features(recordings []recording) []string {
	var names []string
	for _, r := range recordings {
		for _, feature := range r.Features {
			if !s.reads(feature) {
				continue
			}
			if i, found := slices.BinarySearch(names, feature.Name); !found {
				names = slices.Insert(names, i, feature.Name)
			}
		}
	}
	if s.log {
		return pertinent(names, recordings)
	}
	return names
}

// stack joins the rows of recordings into a table of the sorted features.
// Without medians, a missing value or feature is 0.
func stack(recordings []recording, features []string, medians []float64) (*classify.Table, error) {
	rows := rowCount(recordings)
	columns := make([][]float64, len(features))
	for i := range columns {
		columns[i] = unscored(rows)
	}
	offset := 0
	for _, r := range recordings {
		for _, feature := range r.Features {
			if len(feature.Values) != len(r.Times) {
				return nil, fmt.Errorf("feature %q has %d values for %d rows", feature.Name, len(feature.Values), len(r.Times))
			}
			if i, found := slices.BinarySearch(features, feature.Name); found {
				copy(columns[i][offset:], feature.Values)
			}
		}
		for i, median := range medians {
			fillGaps(columns[i][offset:offset+len(r.Times)], r.Times, median)
		}
		offset += len(r.Times)
	}
	return classify.NewTable(columns)
}

// attackLabels labels the rows of recordings, in the order of stack.
func attackLabels(recordings []recording) []bool {
	var labels []bool
	for _, r := range recordings {
		for _, t := range r.Times {
			labels = append(labels, r.scenario.truth.contains(t))
		}
	}
	return labels
}
