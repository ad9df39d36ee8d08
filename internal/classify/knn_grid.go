package classify

import "slices"

// layGrid codes every point by its cells.
func (m *KNN) layGrid() {
	const block = 512 // points coded while they are in the cache
	count, width := len(m.Votes), len(m.Features)
	grid := make([]gridAxis, width)
	m.Spans = make([][gridCells][2]float64, width)
	for j := range grid {
		grid[j] = m.axis(j)
		for cell := range gridCells {
			m.Spans[j][cell] = [2]float64{farthest, -farthest}
		}
		if j%groupFeatures == 0 {
			m.Cells = append(m.Cells, make([]uint32, count))
		}
	}
	for start := 0; start < count; start += block {
		for j := range grid {
			cells := m.Cells[j/groupFeatures][start:min(start+block, count)]
			codeFeature(cells, uint(j%groupFeatures*4), m.Points[start*width+j:], width, &grid[j], &m.Spans[j])
		}
	}
}

// codeFeature records the cell of every stride-th value, and widens its span.
func codeFeature(cells []uint32, shift uint, values []float64, stride int, axis *gridAxis, spans *[gridCells][2]float64) {
	for i := range cells {
		v := values[i*stride]
		cell := axis.cellOf[axis.step(v)] % gridCells
		cells[i] |= uint32(cell) << (shift % 32)
		span := &spans[cell]
		if v < span[0] {
			span[0] = v
		}
		if v > span[1] {
			span[1] = v
		}
	}
}

// gridAxis finds a value's cell without a search, through equal steps. The
// spans are measured, so the choice of cells bears on speed alone.
type gridAxis struct {
	origin, steps float64
	cellOf        [256]byte
}

func (a *gridAxis) step(v float64) int {
	t := (v - a.origin) * a.steps
	if t > 255 {
		return 255
	}
	return int(nonNegative(t))
}

// axis starts cells at quantiles of a sample's distinct values, drawn towards
// the tails so that no cell is very wide.
func (m *KNN) axis(feature int) (a gridAxis) {
	count := len(m.Votes)
	stride := 1 + count/min(16+count/64, 1024)
	sample := make([]float64, 0, count/stride+1)
	for i := 0; i < count; i += stride {
		sample = append(sample, m.point(i)[feature])
	}
	slices.Sort(sample)
	sample = slices.Compact(sample)
	// Some steps lie past the sample's ends, for the values that it missed.
	a.steps = 240 / max(sample[len(sample)-1]-sample[0], 1e-9)
	a.origin = sample[0] - 8.5/a.steps
	for cell, start := 1, 0; cell < gridCells; cell++ {
		t := float64(cell) / gridCells
		start = min(max(a.step(sample[int(t*t*(3-2*t)*float64(len(sample)))]), start+1), 255)
		a.cellOf[start] = byte(cell)
	}
	for step := 1; step < len(a.cellOf); step++ {
		a.cellOf[step] = max(a.cellOf[step], a.cellOf[step-1])
	}
	return a
}
