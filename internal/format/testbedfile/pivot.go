package testbedfile

import (
	"math"
	"slices"
)

// reading is one value of a signal, by its place.
type reading struct {
	at     int64
	signal int
	value  float64
}

// pivot makes rows of readings that come in time order. A row ends when one of its signals is read again, at the
// longest silence since that one. So the readings of one scan share a row, whether or not they share a time.
type pivot struct {
	// pass gets a row's readings, and the time of the last. It may not keep them.
	pass    func(at int64, row []reading) error
	pending []reading
	// passed counts the readings that were passed on, and places each signal's latest among all, from 1.
	passed int
	places []int
}

// add reports whether the reading replaces another value of its signal at the same time.
func (p *pivot) add(r reading) (clashes bool, err error) {
	for len(p.places) <= r.signal {
		p.places = append(p.places, 0)
	}
	before := p.places[r.signal] - p.passed - 1
	if before >= 0 && p.pending[before].at == r.at {
		twin := &p.pending[before]
		if clashes = math.Abs(twin.value-r.value) > 0; !math.IsNaN(r.value) {
			twin.value = r.value
		}
		return clashes, nil
	}
	p.pending = append(p.pending, r)
	if p.places[r.signal] = p.passed + len(p.pending); before < 0 {
		return false, nil
	}
	silence := func(i int) int64 { return p.pending[i].at - p.pending[i-1].at }
	end := before + 1
	for i := end + 1; i < len(p.pending); i++ {
		if silence(i) > silence(end) {
			end = i
		}
	}
	return false, p.passFirst(end)
}

func (p *pivot) flush() error { return p.passFirst(len(p.pending)) }

func (p *pivot) passFirst(count int) error {
	if count == 0 {
		return nil
	}
	err := p.pass(p.pending[count-1].at, p.pending[:count])
	p.pending, p.passed = slices.Delete(p.pending, 0, count), p.passed+count
	return err
}
