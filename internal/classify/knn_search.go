package classify

import (
	"math"
	"slices"

	"github.com/tphakala/simd/f32"

	"credence/internal/halt"
)

// knnQuery is a point whose neighbours are sought. Distances are squared.
type knnQuery struct {
	point   []float64
	home    int
	nearest []shell // ascending
	rows    int     // in nearest
	radius  float64 // no neighbour is farther
	score   float64
}

// shell is the training rows at one distance.
type shell struct {
	distance float64
	Votes
}

// admit adds a training point within the radius to the neighbours.
func (q *knnQuery) admit(m *KNN, point int, distance float64) {
	at := len(q.nearest)
	for at > 0 && q.nearest[at-1].distance >= distance {
		at--
	}
	if at == len(q.nearest) || q.nearest[at].distance != distance {
		q.nearest = append(q.nearest, shell{})
		for i := len(q.nearest) - 1; i > at; i-- { // too few for slices.Insert to pay
			q.nearest[i] = q.nearest[i-1]
		}
		q.nearest[at] = shell{distance: distance}
	}
	votes := m.Votes[point]
	q.nearest[at].Rows += votes.Rows
	q.nearest[at].Attacks += votes.Attacks
	q.rows += votes.Rows
	last := len(q.nearest) - 1
	for ; q.rows-q.nearest[last].Rows >= m.K; last-- {
		q.rows -= q.nearest[last].Rows
	}
	q.nearest = q.nearest[:last+1]
	if q.rows >= m.K {
		q.radius = q.nearest[last].distance
	}
}

// squaredDistance has no early exit: mispredicting one costs more than it saves.
func squaredDistance(a, b []float64) (sum float64) {
	for len(a) >= 8 && len(b) >= 8 {
		w, x, y, z := a[0]-b[0], a[1]-b[1], a[2]-b[2], a[3]-b[3]
		sum += (w*w + x*x) + (y*y + z*z)
		w, x, y, z = a[4]-b[4], a[5]-b[5], a[6]-b[6], a[7]-b[7]
		sum += (w*w + x*x) + (y*y + z*z)
		a, b = a[8:], b[8:]
	}
	if len(a) >= 4 && len(b) >= 4 {
		w, x, y, z := a[0]-b[0], a[1]-b[1], a[2]-b[2], a[3]-b[3]
		sum += (w*w + x*x) + (y*y + z*z)
		a, b = a[4:], b[4:]
	}
	for j, v := range a {
		sum += (v - b[j]) * (v - b[j])
	}
	return sum
}

func (q *knnQuery) attackShare(k int) float64 {
	attacks, places := 0.0, k
	for _, s := range q.nearest {
		attacks += float64(s.Attacks) * float64(min(s.Rows, places)) / float64(s.Rows)
		places -= s.Rows
	}
	return attacks / float64(k)
}

// misses reports whether no point of a region can be a neighbour.
func (q *knnQuery) misses(region *Region) bool {
	sum, limit := 0.0, q.radius*(1+1e-9) // the sums round differently
	for j, v := range q.point {
		gap := nonNegative(region.Low[j]-v) + nonNegative(v-region.High[j])
		if sum += gap * gap; sum > limit {
			return true
		}
	}
	return false
}

// batchQueries walk the tree together, so that each leaf serves many while it is in the cache.
const batchQueries = 64

// knnSearch finds the exact neighbours of queries. Rough distances to a leaf's points leave few to be measured.
type knnSearch struct {
	*KNN
	stop halt.Signal
	// panels is by region, and filled as the leaves are met.
	panels []panel
	rough  []float32
	least  [leafPoints / blockPoints]float32
	memory arena
}

// panel holds a leaf's points in single precision, feature by feature. They are taken from its first point, so that near ones stay apart.
type panel struct {
	offsets []float32
	// norms are squared, and reach is the greatest.
	norms []float32
	reach float64
}

// A panel is padded to whole blocks.
const blockPoints = 64

func (s *knnSearch) panel(at int) *panel {
	p, leaf := &s.panels[at], &s.Regions[at]
	if p.norms != nil {
		return p
	}
	count, origin := leaf.End-leaf.Start, s.point(leaf.Start)
	n := (count + blockPoints - 1) / blockPoints * blockPoints
	offsets := s.memory.take(n * len(origin))
	for i := range count {
		scatter(offsets[i:], n, s.point(leaf.Start+i), origin)
	}
	p.offsets, p.norms = offsets, make([]float32, n)
	for feature := range slices.Chunk(offsets, n) {
		clear(feature[count:])
		f32.MulAdd(p.norms, feature, feature)
	}
	p.reach = float64(f32.Max(p.norms))
	for i := count; i < n; i++ {
		p.norms[i] = float32(math.Inf(1))
	}
	return p
}

// scatter writes a point's offsets to every stride-th place.
//
//go:noinline
func scatter(into []float32, stride int, point, origin []float64) {
	at := 0
	for j, v := range point[:len(origin)] {
		into[at] = float32(v - origin[j])
		at += stride
	}
}

func (s *knnSearch) run(batch []*knnQuery) {
	for _, q := range batch {
		q.nearest = make([]shell, 0, min(s.K, len(s.Votes))+1)
		s.visit(q.home, -1, []*knnQuery{q})
	}
	s.visit(0, batch[len(batch)/2].home, batch)
	for _, q := range batch {
		q.score, q.nearest = q.attackShare(s.K), nil
	}
}

// visit searches a region for some queries, which it reorders. It goes towards the region near first, and if there is one skips their homes.
func (s *knnSearch) visit(at, near int, queries []*knnQuery) {
	region, open := &s.Regions[at], 0
	for i, q := range queries {
		if (near < 0 || q.home != at) && (math.IsInf(q.radius, 1) || !q.misses(region)) {
			queries[open], queries[i] = q, queries[open]
			open++
		}
	}
	switch queries = queries[:open]; {
	case open == 0:
	case region.Right == 0:
		for _, q := range queries {
			s.scan(at, q)
		}
	case near < region.Right:
		s.visit(at+1, near, queries)
		s.visit(region.Right, near, queries)
	default:
		s.visit(region.Right, near, queries)
		s.visit(at+1, near, queries)
	}
}

// scan admits the neighbours that a leaf holds.
func (s *knnSearch) scan(at int, q *knnQuery) {
	s.stop.Check()
	p, leaf := s.panel(at), &s.Regions[at]
	rough, norm := s.rough[:len(p.norms)], 0.0
	copy(rough, p.norms)
	for j, v := range s.point(leaf.Start) {
		if offset := q.point[j] - v; offset != 0 {
			f32.AddScaled(rough, float32(-2*offset), p.offsets[j*len(rough):])
			norm += offset * offset
		}
	}
	// A rough distance lacks the norm, and errs by less than the slack, however its terms were rounded.
	slack := float64(len(q.point)+8)*(0x1p-22*(p.reach+math.Sqrt(norm*p.reach))+0x1p-50*norm) + 1e-30
	limit := float32(min(q.radius-norm+slack, math.MaxFloat32))
	if q.rows >= s.K && f32.Min(rough) > limit {
		return
	}
	// The nearest come first, so that few others are measured. Each is found through the least of each block.
	least := s.least[:]
	for b := range least {
		if least[b] = float32(math.Inf(1)); b*blockPoints < len(rough) {
			least[b] = f32.Min(rough[b*blockPoints:][:blockPoints])
		}
	}
	for nearest := f32.Min(least); nearest <= limit; nearest = f32.Min(least) {
		b := slices.Index(least, nearest)
		block := rough[b*blockPoints:][:blockPoints]
		i := slices.Index(block, nearest)
		point := leaf.Start + b*blockPoints + i
		if distance := squaredDistance(q.point, s.point(point)); distance <= q.radius {
			q.admit(s.KNN, point, distance)
			limit = float32(min(q.radius-norm+slack, math.MaxFloat32))
		}
		block[i] = float32(math.Inf(1))
		least[b] = f32.Min(block)
	}
}
