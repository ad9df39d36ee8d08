package classify

import (
	"cmp"
	"context"
	"math"
	"slices"

	"credence/internal/halt"
	"credence/internal/lists"
)

// KNN scores a row by the share of attacks among its K nearest training rows.
// Rows that tie for the last places share them equally.
// The distinct training rows are held in a k-d tree.
type KNN struct {
	K int `json:"k"`
	// Features lists the columns that vary, as no other changes who is nearest.
	Features     []int        `json:"features"`
	Standardiser Standardiser `json:"standardiser"`
	// Points holds the standardised distinct rows, one after another.
	Points []float64 `json:"points"`
	Votes  []Votes   `json:"votes"`
	// Regions holds the tree, with the root first.
	Regions []Region `json:"regions"`
}

// Votes counts training rows, and the attacks among them.
type Votes struct {
	Rows    int `json:"rows"`
	Attacks int `json:"attacks"`
}

// Region is a node of a k-d tree: the points from Start to End, and their
// bounding box. Unless Right is 0, it is split on Feature into the region that
// follows it and the region Right.
type Region struct {
	Start   int       `json:"start"`
	End     int       `json:"end"`
	Feature int       `json:"feature"`
	Right   int       `json:"right"`
	Low     []float64 `json:"low"`
	High    []float64 `json:"high"`
}

// leafPoints is the most in a region that is not split. Trees prune little in many dimensions, and long leaves scan faster.
const leafPoints = 2048

func fitKNN(ctx context.Context, training Training, settings Settings, _ uint64) Model {
	m := KNN{K: min(cmp.Or(settings.Neighbours, defaults.Neighbours), len(training.Rows)), Features: varyingColumns(training)}
	if len(m.Features) == 0 {
		m.Features = []int{0}
	}
	table, width := training.Table.Select(m.Features), len(m.Features)
	m.Standardiser = fitStandardiser(table, training.Rows)
	points, pointOf := mergeEqualRows(m.Standardiser.apply(table, training.Rows), width)
	votes := make([]Votes, len(points)/width)
	for i, row := range training.Rows {
		votes[pointOf[i]].Rows++
		votes[pointOf[i]].Attacks += training.class(row)
	}
	if m.Points, m.Votes = points, votes; len(votes) <= leafPoints {
		// The root is the only leaf, and its box is all space.
		m.Regions = []Region{{End: len(votes), Low: slices.Repeat([]float64{-farthest}, width), High: slices.Repeat([]float64{farthest}, width)}}
		return m
	}
	order := FirstRows(len(votes))
	m.divide(halt.On(ctx), order, 0, make([]float64, len(order)))
	m.Votes = lists.At(votes, order)
	m.reorder(order)
	return m
}

func varyingColumns(t Training) []int {
	return lists.Where(FirstRows(len(t.Table.columns)), func(i int) bool { return varies(t.Table.columns[i].values, t.Rows) })
}

func (m *KNN) point(i int) []float64 { return m.Points[i*len(m.Features):][:len(m.Features)] }

// reorder moves point order[i] to place i without a second copy of the points,
// and uses up order.
func (m *KNN) reorder(order []int) {
	first := make([]float64, len(m.Features))
	for start := range order {
		copy(first, m.point(start))
		at := start
		for order[at] != start {
			copy(m.point(at), m.point(order[at]))
			at, order[at] = order[at], at
		}
		copy(m.point(at), first)
		order[at] = at
	}
}

// divide appends the tree over some points, which it puts in the tree's order.
func (m *KNN) divide(stop halt.Signal, points []int, start int, keys []float64) {
	stop.Check()
	at, first := len(m.Regions), m.point(points[0])
	m.Regions = append(m.Regions, Region{Start: start, End: start + len(points), Low: slices.Clone(first), High: slices.Clone(first)})
	if len(points) <= leafPoints {
		for _, i := range points {
			m.Regions[at].include(m.point(i))
		}
		return
	}
	feature := m.widestFeature(points)
	for _, i := range points {
		keys[i] = m.point(i)[feature]
	}
	half := splitNearMiddle(points, keys)
	m.divide(stop, points[:half], start, keys)
	right := len(m.Regions)
	m.divide(stop, points[half:], start+half, keys)
	region := &m.Regions[at]
	region.Feature, region.Right = feature, right
	for _, child := range []int{at + 1, right} {
		region.include(m.Regions[child].Low)
		region.include(m.Regions[child].High)
	}
}

// splitNearMiddle puts the points of smaller keys first, and returns their count.
// It keeps equal keys together where that leaves a fair share on each side.
func splitNearMiddle(points []int, keys []float64) int {
	var sample [9]float64
	for i := range sample {
		sample[i] = keys[points[(2*i+1)*len(points)/(2*len(sample))]]
	}
	slices.Sort(sample[:])
	pivot := sample[len(sample)/2]
	for _, limit := range [2]float64{pivot, math.Nextafter(pivot, farthest)} {
		if below := moveBelowFirst(points, keys, limit); min(below, len(points)-below) > len(points)/8 {
			return below
		}
	}
	moveSmallestFirst(points, keys, len(points)/2)
	return len(points) / 2
}

func (r *Region) include(point []float64) {
	low, high := r.Low[:len(point)], r.High[:len(point)]
	for j, v := range point {
		if v < low[j] {
			low[j] = v
		} else if v > high[j] {
			high[j] = v
		}
	}
}

// widestFeature returns the feature that differs most between a sample of pairs.
func (m *KNN) widestFeature(points []int) int {
	spread := make([]float64, len(m.Features))
	for i, half := 0, len(points)/2; i < half; i += 1 + half/32 {
		other := m.point(points[half+i])
		for j, v := range m.point(points[i]) {
			spread[j] += math.Abs(v - other[j])
		}
	}
	return slices.Index(spread, slices.Max(spread))
}

// Predict implements Model.
func (m KNN) Predict(ctx context.Context, table *Table, rows []int) (_ []float64, err error) {
	defer halt.Catch(&err)
	width := len(m.Features)
	points, pointOf := mergeEqualRows(m.Standardiser.apply(table.Select(m.Features), rows), width)
	queries := make([]knnQuery, len(points)/width)
	order := make([]*knnQuery, len(queries))
	for i := range queries {
		point := points[i*width:][:width]
		queries[i] = knnQuery{point: point, home: m.home(point), radius: math.Inf(1)}
		order[i] = &queries[i]
	}
	// Queries from one part of the tree visit much the same regions.
	slices.SortFunc(order, func(a, b *knnQuery) int { return a.home - b.home })
	search := knnSearch{KNN: &m, stop: halt.On(ctx), panels: make([]panel, len(m.Regions)), rough: make([]float32, leafPoints)}
	defer search.memory.release()
	for batch := range slices.Chunk(order, batchQueries) {
		search.run(batch)
	}
	return lists.Map(pointOf, func(query int) float64 { return queries[query].score }), nil
}

// home returns the smallest region around a point that holds K points, or the root.
func (m *KNN) home(point []float64) (at int) {
	for {
		region, child := &m.Regions[at], at+1
		if region.Right == 0 {
			return at
		}
		if point[region.Feature] > m.Regions[child].High[region.Feature] {
			child = region.Right
		}
		if m.Regions[child].End-m.Regions[child].Start < m.K {
			return at
		}
		at = child
	}
}
