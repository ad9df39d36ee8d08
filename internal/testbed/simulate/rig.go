package simulate

import (
	"math"
	"time"

	"credence/internal/seed"
	"credence/internal/testbed"
)

// RigFault is what goes wrong in a Rig.
type RigFault string

// The faults. None takes a signal far beyond its noise.
const (
	NoFault RigFault = "none"
	// Throttled lowers the flow.
	Throttled RigFault = "throttled"
	// Unbalanced raises both vibrations.
	Unbalanced RigFault = "unbalanced"
	// Frozen holds the current at one value.
	Frozen RigFault = "frozen"
	// Uncoupled makes the current follow a load of its own, so that only its relation to the others is wrong.
	Uncoupled RigFault = "uncoupled"
)

// RigFaults lists those that are faults.
var RigFaults = []RigFault{Throttled, Unbalanced, Frozen, Uncoupled}

// Rig returns a pump's historian table, with a row a second. Its two temperatures drift without bound, and
// its pressure and flow are coarse. The fault acts on the rows from one up to another.
func Rig(rigSeed uint64, rows int, fault RigFault, from, until int) testbed.Sensor {
	noise := seed.Rand(rigSeed, "rig").NormFloat64
	sensor := testbed.Sensor{Location: "rig", OwnTable: true}
	for _, name := range []string{"casing", "current", "flow", "fluid", "pressure", "vibration_x", "vibration_y", "voltage"} {
		sensor.Features = append(sensor.Features, testbed.Feature{Name: name, Domain: testbed.Physical})
	}
	start := time.Date(2024, time.March, 18, 9, 0, 0, 0, time.UTC)
	load, stray, wear, casing, fluid, warming, current := noise(), noise(), noise(), 70.0, 26.0, 0.0003*noise(), 0.0
	for row := range rows {
		during := func(f RigFault) float64 {
			if fault == f && from <= row && row < until {
				return 1
			}
			return 0
		}
		load, stray, wear = 0.8*load+0.6*noise(), 0.8*stray+0.6*noise(), 0.99*wear+0.14*noise()
		casing, warming = casing+0.05*noise(), warming+0.00001*noise()
		if fluid += warming; during(Frozen) == 0 {
			current = 1 + 0.2*(load+during(Uncoupled)*(stray-load)) + 0.04*noise()
		} else {
			noise()
		}
		shake := 0.4*wear + 0.3*load + 3*during(Unbalanced)
		for i, value := range []float64{
			casing + 0.1*noise(), current, math.Round(32 + 0.4*noise() - 1.2*during(Throttled)), fluid + 0.004*noise(),
			0.33 * math.Round(0.5*load+0.6*noise()), 0.027 + 0.0003*(shake+noise()), 0.04 + 0.0008*(shake+noise()), 230 - 8*load + 2*noise(),
		} {
			sensor.Features[i].Values = append(sensor.Features[i].Values, math.Round(value*1e6)/1e6)
		}
		sensor.Times = append(sensor.Times, start.Add(time.Duration(row)*time.Second).UnixNano())
	}
	return sensor
}
