package detect

import (
	"cmp"
	"slices"
	"strings"

	"credence/internal/menu"
	"credence/internal/testbed"
)

// Architecture says what counts as one source of evidence.
type Architecture string

// The architectures.
const (
	ByLocation          Architecture = "fl"
	ByLocationAndDomain Architecture = "fld"
)

// FeatureSet says which domains the classifiers read.
type FeatureSet string

// The sets of features.
const (
	AllFeatures      FeatureSet = "all"
	CyberFeatures               = FeatureSet(testbed.Cyber)
	PhysicalFeatures            = FeatureSet(testbed.Physical)
)

// The values that each setting takes.
var (
	ArchitectureChoices = menu.Options{
		{Value: string(ByLocation), Label: "By location"},
		{Value: string(ByLocationAndDomain), Label: "By location and domain"},
	}
	FeatureChoices = menu.Options{
		{Value: string(AllFeatures), Label: "Cyber and physical"},
		{Value: string(CyberFeatures), Label: "Cyber only"},
		{Value: string(PhysicalFeatures), Label: "Physical only"},
	}
)

// View is the part of a sensor that one model reads.
type View struct {
	Location string
	// Log is set if the sensor is an alert log.
	Log    bool
	domain testbed.Domain // empty for both
	only   FeatureSet
}

// ViewsOf returns the views that the scenarios' sensors could give, by name.
func ViewsOf(scenarios []Scenario, architecture Architecture, only FeatureSet) (views []View) {
	domains := []testbed.Domain{""}
	if architecture == ByLocationAndDomain {
		domains = []testbed.Domain{testbed.Cyber, testbed.Physical}
	}
	for _, scenario := range scenarios {
		for _, sensor := range scenario.Sensors {
			for _, domain := range domains {
				views = append(views, View{Location: sensor.Location, domain: domain, only: only})
			}
		}
		for _, log := range scenario.Logs {
			views = append(views, View{Location: log.Location, only: only, Log: true})
		}
	}
	slices.SortFunc(views, func(a, b View) int { return strings.Compare(a.Name(), b.Name()) })
	return slices.Compact(views)
}

// Name returns the name of the source that reads the view.
func (v View) Name() string {
	if v.domain == "" {
		return v.Location
	}
	return v.Location + "/" + string(v.domain)
}

func (v View) reads(feature testbed.Feature) bool {
	return (v.domain == "" || v.domain == feature.Domain) &&
		(cmp.Or(v.only, AllFeatures) == AllFeatures || v.only == FeatureSet(feature.Domain))
}

// In returns the view's sensor, or nil if that has no rows or features in the scenario.
func (v View) In(scenario Scenario) *testbed.Sensor {
	if v.Log {
		if log := scenario.Log(v.Location); log != nil && len(log.Times) > 0 && v.reads(testbed.Feature{Domain: testbed.Cyber}) {
			return &log.Sensor
		}
		return nil
	}
	for i, sensor := range scenario.Sensors {
		if sensor.Location == v.Location && !sensor.Scored && len(sensor.Times) > 0 && slices.ContainsFunc(sensor.Features, v.reads) {
			return &scenario.Sensors[i]
		}
	}
	return nil
}

// Features returns the names of what the view reads in any of the recordings.
// They are sorted, so that the order of a file's columns changes nothing.
func (v View) Features(recordings Recordings) (names []string) {
	for _, r := range recordings {
		for _, feature := range r.Features {
			if i, found := slices.BinarySearch(names, feature.Name); !found && v.reads(feature) {
				names = slices.Insert(names, i, feature.Name)
			}
		}
	}
	return names
}
