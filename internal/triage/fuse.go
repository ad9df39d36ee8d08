package triage

import (
	"math"

	"credence/internal/belief"
	"credence/internal/halt"
	"credence/internal/unusual"
)

// On a frame of attack and normal, alerts put mass on attack and leave the rest on either. Silence
// is ignorance, so a silent sensor has no mass, and none is ever on normal.
const attack, either belief.Set = 0b01, 0b11

// beliefScale spreads the weights of incidents over beliefs from about a half to 1.
const beliefScale = 5

// Belief returns the mass on attack of a weight of evidence (Shafer 1976). Dempster's rule adds such weights.
func Belief(weight float64) float64 { return -math.Expm1(-weight / beliefScale) }

func massOf(weight float64) belief.Mass {
	doubt := math.Exp(-weight / beliefScale)
	return halt.Must(belief.New(2, belief.Focal{Set: attack, Mass: 1 - doubt}, belief.Focal{Set: either, Mass: doubt}))
}

func weightOf(m belief.Mass) float64 { return -beliefScale * math.Log(max(m.Of(either), 1e-300)) }

// SensorMass is what one sensor said of a host in a window.
type SensorMass struct {
	Sensor string  `json:"sensor"`
	Mass   float64 `json:"mass"`
	// Group is the same for sensors that counted once, as one repeats another.
	Group int `json:"group"`
}

var (
	cautious, _ = belief.Lookup("cautious")
	dempster, _ = belief.Lookup("dempster")
)

type fuser struct {
	rule    *belief.Rule
	repeats repeats
	weights []float64
}

func newFuser(rule *belief.Rule) fuser { return fuser{rule: rule, repeats: repeats{}} }

// fuse returns the weight of findings, which it sorts. Sensors that repeat each other are combined
// by the cautious rule, and such groups by Dempster's.
func (f *fuser) fuse(findings []finding) (weight float64, sensors []SensorMass) {
	sortFindings(findings)
	var masses []belief.Mass
	for _, ofSensor := range bySensor(findings) {
		f.weights = f.weights[:0]
		for _, found := range ofSensor {
			f.weights = append(f.weights, found.weight)
		}
		weight = unusual.Together(f.weights)
		sensors = append(sensors, SensorMass{ofSensor[0].track.Sensor, Belief(weight), len(sensors)})
		if len(ofSensor) == len(findings) {
			return weight, sensors
		}
		masses = append(masses, massOf(weight))
	}
	if f.rule != nil {
		return weightOf(halt.Must(f.rule.Combine(masses...))), sensors
	}
	f.repeats.group(sensors)
	var groups []belief.Mass
	for group := range sensors {
		var members []belief.Mass
		for i, sensor := range sensors {
			if sensor.Group == group {
				members = append(members, masses[i])
			}
		}
		if members != nil {
			groups = append(groups, halt.Must(cautious.Combine(members...)))
		}
	}
	return weightOf(halt.Must(dempster.Combine(groups...))), sensors
}
