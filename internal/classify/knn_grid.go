package classify

import "slices"

// layGrid codes every point by its cells.
func (m *KNN) layGrid() {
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
	for _, leaf := range m.Regions {
		if leaf.Right == 0 {
			m.codeLeaf(leaf, grid)
		}
	}
}

// codeLeaf records the cells of a leaf's points, and widens their spans.
func (m *KNN) codeLeaf(leaf Region, grid []gridAxis) {
	for group, cells := range m.Cells {
		cells = cells[leaf.Start:leaf.End]
		var shared uint32 // the cells of features whose whole box lies in one
		for j := group * groupFeatures; j < min((group+1)*groupFeatures, len(grid)); j++ {
			shift := uint(j % groupFeatures * 4)
			if cell := grid[j].cell(leaf.Low[j]); cell == grid[j].cell(leaf.High[j]) {
				shared |= cell << shift
				widen(&m.Spans[j][cell], leaf.Low[j], leaf.High[j])
			} else {
				codeFeature(cells, shift, m.Points[leaf.Start*len(grid)+j:], len(grid), &grid[j], &m.Spans[j])
			}
		}
		for i := range cells {
			cells[i] |= shared
		}
	}
}

// codeFeature records the cell of every stride-th value, and widens its span.
func codeFeature(cells []uint32, shift uint, values []float64, stride int, axis *gridAxis, spans *[gridCells][2]float64) {
	for i := range cells {
		v := values[i*stride]
		cell := axis.cell(v)
		cells[i] |= cell << (shift % 32)
		widen(&spans[cell], v, v)
	}
}

func widen(span *[2]float64, low, high float64) {
	if low < span[0] {
		span[0] = low
	}
	if high > span[1] {
		span[1] = high
	}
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
