package triage

import (
	"cmp"
	"slices"
	"strings"
)

// maxSensors bounds the sensors that count on one host in one window, and maxPairs the pairs that are counted.
const maxSensors, maxPairs = 16, 1 << 16

// Repeat says that when a Sensor begins to alert on a host, so does another in a Share of the windows, beyond chance.
type Repeat struct {
	Sensor string  `json:"sensor"`
	By     string  `json:"by"`
	Share  float64 `json:"share"`
}

// repeats counts, for an ordered pair of sensors, the windows in which the first began to alert on a host.
// The pair of a sensor with itself counts them all.
type repeats map[[2]string]*onsets

// onsets counts those in which the other sensor had alerts too, and those in whose window before it had. The
// latter measure chance, by which a sensor that seldom rests would seem to repeat all others.
type onsets struct{ shared, chance float64 }

// learn takes a site whose cells are sorted.
func (r repeats) learn(s *site) {
	var buffer [maxSensors]string
	now, earlier := sensorsOf(buffer[:0], s.cells), s.earlier
	for _, sensor := range now {
		if slices.Contains(earlier, sensor) {
			continue
		}
		for _, other := range earlier {
			r.of(sensor, other).chance++
		}
		for _, other := range now {
			r.of(sensor, other).shared++
		}
	}
}

func sensorsOf(sensors []string, cells []cell) []string {
	for i := 0; i < len(cells) && len(sensors) < maxSensors; i++ {
		if i == 0 || cells[i].track.Sensor != cells[i-1].track.Sensor {
			sensors = append(sensors, cells[i].track.Sensor)
		}
	}
	return sensors
}

func (r repeats) of(sensor, other string) *onsets {
	counted := r[[2]string{sensor, other}]
	if counted == nil {
		if counted = new(onsets); len(r) < maxPairs {
			r[[2]string{sensor, other}] = counted
		}
	}
	return counted
}

// share returns how often the other sensor joins a sensor beyond chance, and in how many windows it could. It starts
// at 1, so sensors count as independent only once each has been seen without the other.
func (r repeats) share(sensor, other string) (share, chances float64) {
	all, pair := cmp.Or(r[[2]string{sensor, sensor}], &onsets{}), cmp.Or(r[[2]string{sensor, other}], &onsets{})
	chances = all.shared - pair.chance
	return (pair.shared - pair.chance + 1) / (chances + 1), chances
}

const repeatingShare = 0.5

// group gives the same group to the sensors that repeat each other.
func (r repeats) group(sensors []SensorMass) {
	for i := range sensors {
		for j := range i {
			forth, _ := r.share(sensors[i].Sensor, sensors[j].Sensor)
			back, _ := r.share(sensors[j].Sensor, sensors[i].Sensor)
			if from, to := sensors[i].Group, sensors[j].Group; max(forth, back) > repeatingShare {
				for k := range sensors[:i+1] {
					if sensors[k].Group == from {
						sensors[k].Group = to
					}
				}
			}
		}
	}
}

// found lists the repeats that rest on more than the start.
func (r repeats) found() (found []Repeat) {
	const minChances = 10
	for pair := range r {
		if share, chances := r.share(pair[0], pair[1]); pair[0] != pair[1] && share > repeatingShare && chances >= minChances {
			found = append(found, Repeat{pair[0], pair[1], share})
		}
	}
	slices.SortFunc(found, func(a, b Repeat) int { return cmp.Or(strings.Compare(a.Sensor, b.Sensor), strings.Compare(a.By, b.By)) })
	return found
}
