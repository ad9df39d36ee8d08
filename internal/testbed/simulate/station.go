package simulate

import (
	"math"

	"credence/internal/traffic"
)

const (
	generators = 2
	branches   = 3
	meterNoise = 0.01
	// loadVolatility is the standard deviation of the load's logarithm after a second.
	loadVolatility = 0.004
	// forcedOutageRate is the chance, per poll, that protection trips a branch
	// or a generator runs back.
	forcedOutageRate = 0.02
)

// station is one outstation with its share of the grid, in megawatts.
type station struct {
	address  uint16
	targeted bool

	open      [branches]bool
	setPoints [generators]float64
	load      float64
	loadTime  float64

	// The rest is the master's view of the station.
	sequence    uint16
	scheduled   [generators]float64
	lastCommand traffic.Point
}

func (r *recording) newStation(index int) station {
	s := station{address: uint16(10 + index), targeted: index%5 < 3, load: r.uniform(80, 300)}
	for i := range s.setPoints {
		s.setPoints[i] = r.uniform(50, 400)
	}
	s.scheduled = s.setPoints
	return s
}

// measure moves the station on to t, and returns its breakers' states, its
// generators' outputs and its branches' flows.
func (r *recording) measure(t float64, s *station) []traffic.Point {
	s.load = r.around(s.load, loadVolatility*math.Sqrt(t-s.loadTime))
	s.loadTime = t
	if r.chance(forcedOutageRate) {
		if r.chance(0.5) {
			s.open[r.random.IntN(branches)] = true
		} else {
			s.setPoints[r.random.IntN(generators)] *= r.uniform(0.2, 0.8)
		}
	}

	points := make([]traffic.Point, 0, 2*branches+generators)
	var inService float64
	for i, open := range s.open {
		point := traffic.Point{Kind: traffic.BinaryInput, Index: uint32(i)}
		if !open {
			point.Value = 1
			inService++
		}
		points = append(points, point)
	}
	analog := func(index int, value float64) {
		points = append(points, traffic.Point{Kind: traffic.AnalogInput, Index: uint32(index), Value: r.around(value, meterNoise)})
	}
	for i, output := range s.setPoints {
		analog(i, output)
	}
	for i := range branches {
		analog(generators+i, points[i].Value*s.load/max(inService, 1))
	}
	return points
}

func (s *station) execute(command traffic.Point) {
	if command.Kind == traffic.RelayCommand {
		s.open[command.Index] = command.Opens
	} else {
		s.setPoints[command.Index] = command.Value
	}
}
