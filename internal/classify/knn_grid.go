package classify

import (
	"slices"

	"credence/internal/lists"
)

// layGrid codes every point by its cells, and measures their spans.
func (m *KNN) layGrid() {
	grid := lists.Map(FirstRows(len(m.Features)), m.axis)
	empty := [gridCells][2]float64(slices.Repeat([][2]float64{{farthest, -farthest}}, gridCells))
	m.Spans = slices.Repeat([][gridCells][2]float64{empty}, len(grid))
	for first := 0; first < len(grid); first += groupFeatures {
		end, cells := min(first+groupFeatures, len(grid)), make([]uint32, len(m.Votes))
		for i := range cells {
			cells[i] = code(m.point(i)[first:end], grid[first:], m.Spans[first:])
		}
		m.Cells = append(m.Cells, cells)
	}
}

// code returns the cells of a group's values, and widens their spans.
func code(values []float64, grid []gridAxis, spans [][gridCells][2]float64) (cells uint32) {
	grid, spans = grid[:len(values)], spans[:len(values)]
	for j, v := range values {
		cell := grid[j].cell(v)
		cells |= cell << (uint(j) * 4 % 32)
		span := &spans[j][cell]
		if v < span[0] {
			span[0] = v
		}
		if v > span[1] {
			span[1] = v
		}
	}
	return cells
}

// gridAxis finds a value's cell without a search, through equal steps. The
// spans are measured, so the choice of cells bears on speed alone.
type gridAxis struct {
	origin, steps float64
	cellOf        [256]byte
}

// step takes a training value, which is too small to overflow the conversion.
func (a *gridAxis) step(v float64) int { return int(min(max(int64((v-a.origin)*a.steps), 0), 255)) }

func (a *gridAxis) cell(v float64) uint32 { return uint32(a.cellOf[byte(a.step(v))] % gridCells) }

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
	start := 0
	for cell := 1; cell <= gridCells; cell++ {
		end := len(a.cellOf)
		if t := float64(cell) / gridCells; t < 1 {
			end = min(max(a.step(sample[int(t*t*(3-2*t)*float64(len(sample)))]), start+1), 255)
		}
		for ; start < end; start++ {
			a.cellOf[start] = byte(cell - 1)
		}
	}
	return a
}
