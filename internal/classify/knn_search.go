package classify

import (
	"math"
	"math/bits"
)

// knnQuery is a point whose neighbours are sought. Distances are squared.
type knnQuery struct {
	point   []float64
	home    int
	nearest []shell // ascending
	rows    int     // in nearest
	radius  float64 // no neighbour is farther
	units   float64 // lane units per distance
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

// lanes packs a small integer for each query of a batch, so that one addition
// serves several queries.
type lanes [8]uint64

const (
	laneBits     = 12
	wordLanes    = 64 / laneBits
	batchQueries = len(lanes{}) * wordLanes
	// A lane's top bit is set once its lower bound has passed the radius.
	laneTop  = 1 << (laneBits - 1)
	laneTops = laneTop * ((1<<(wordLanes*laneBits) - 1) / (1<<laneBits - 1))
	// radiusUnits is a query's first radius in lane units.
	radiusUnits = 200
)

func (l *lanes) set(lane, value int) {
	word, shift := &l[lane/wordLanes], lane%wordLanes*laneBits
	*word = *word&^((1<<laneBits-1)<<shift) | uint64(value)<<shift
}

// knnSearch finds the exact neighbours of a batch of queries in one walk.
type knnSearch struct {
	*KNN
	batch   []*knnQuery
	bounds  []groupBounds
	sums    [leafPoints]lanes
	pending []candidate
}

// candidate is a point that the bounds could not rule out for a query.
type candidate struct {
	lane, point int
	distance    float64
}

// settle measures the pending candidates together, so that their cache misses overlap.
func (s *knnSearch) settle() {
	for i, c := range s.pending {
		s.pending[i].distance = squaredDistance(s.batch[c.lane].point, s.point(c.point))
	}
	for _, c := range s.pending {
		if q := s.batch[c.lane]; c.distance <= q.radius {
			q.admit(s.KNN, c.point, c.distance)
		}
	}
	s.pending = s.pending[:0]
}

// groupBounds holds the least distance to each cell of each pair of a group's features.
type groupBounds [groupFeatures / 2][gridCells * gridCells]lanes

func (s *knnSearch) run(batch []*knnQuery) {
	s.batch = batch
	var open uint64
	for lane, q := range batch {
		q.nearest = make([]shell, 0, min(s.K, len(s.Votes))+1)
		for point, end := s.Regions[q.home].Start, s.Regions[q.home].End; point < end; point++ {
			if distance := squaredDistance(q.point, s.point(point)); distance <= q.radius {
				q.admit(s.KNN, point, distance)
			}
		}
		q.units = radiusUnits / max(q.radius, 1e-200)
		open |= 1 << lane
	}
	s.tabulate()
	s.visit(0, open)
	s.settle()
	for _, q := range batch {
		q.score, q.nearest = q.attackShare(s.K), nil
	}
}

// tabulate fills the bounds of the cells that hold points.
func (s *knnSearch) tabulate() {
	for pair := range (len(s.Spans) + 1) / 2 {
		table := &s.bounds[pair/len(groupBounds{})][pair%len(groupBounds{})]
		var first, second [gridCells]lanes
		firstUsed, secondUsed := s.cellBounds(2*pair, &first), s.cellBounds(2*pair+1, &second)
		for ; secondUsed != 0; secondUsed &= secondUsed - 1 {
			high := bits.TrailingZeros(secondUsed) % gridCells
			for used := firstUsed; used != 0; used &= used - 1 {
				low := bits.TrailingZeros(used) % gridCells
				a, b, sum := &first[low], &second[high], &table[high*gridCells+low]
				sum[0], sum[1], sum[2], sum[3] = a[0]+b[0], a[1]+b[1], a[2]+b[2], a[3]+b[3]
				sum[4], sum[5], sum[6], sum[7] = a[4]+b[4], a[5]+b[5], a[6]+b[6], a[7]+b[7]
			}
		}
	}
}

// cellBounds rounds down, and caps each bound so that no sum overflows its lane.
// It returns a bit for each cell that holds points.
func (s *knnSearch) cellBounds(feature int, bounds *[gridCells]lanes) (used uint) {
	if feature == len(s.Spans) {
		return 1
	}
	var values, units [len(lanes{})][wordLanes]float64
	for lane, q := range s.batch {
		values[lane/wordLanes][lane%wordLanes], units[lane/wordLanes][lane%wordLanes] = q.point[feature], q.units
	}
	most, words := math.Float64bits(float64((laneTop-1)/len(s.Spans))), (len(s.batch)+wordLanes-1)/wordLanes
	for cell, span := range &s.Spans[feature] {
		if span[0] > span[1] {
			continue
		}
		used |= 1 << cell
		for word := range values[:words] {
			v, u := &values[word], &units[word]
			var packed uint64
			for lane := wordLanes - 1; lane >= 0; lane-- {
				below, above := span[0]-v[lane], v[lane]-span[1]
				// Positive floats are ordered as their bits, which compare without a branch.
				gap := math.Float64frombits(uint64(max(int64(math.Float64bits(below)), int64(math.Float64bits(above)), 0)))
				bound := math.Float64frombits(min(math.Float64bits(gap*gap*u[lane]), most))
				packed = packed<<laneBits | uint64(int(bound))
			}
			bounds[cell][word] = packed
		}
	}
	return used
}

// visit searches a region for the queries whose bits are set in open.
func (s *knnSearch) visit(at int, open uint64) {
	region := &s.Regions[at]
	for lane, q := range s.batch {
		if q.home == at {
			open &^= 1 << lane
		}
	}
	// A scan costs the same for one query as for all, so one hit is enough.
	for open != 0 && s.batch[bits.TrailingZeros64(open)].misses(region) {
		open &= open - 1
	}
	switch {
	case open == 0:
	case region.Right == 0:
		s.scanLeaf(region, open)
	case s.batch[len(s.batch)/2].home < region.Right:
		s.visit(at+1, open)
		s.visit(region.Right, open)
	default:
		s.visit(region.Right, open)
		s.visit(at+1, open)
	}
}

func (s *knnSearch) scanLeaf(leaf *Region, open uint64) {
	start := lanes{laneTops, laneTops, laneTops, laneTops, laneTops, laneTops, laneTops, laneTops}
	for lane, q := range s.batch {
		if open>>lane&1 != 0 {
			start.set(lane, laneTop-2-int(q.radius*q.units)) // one unit spare, for rounding
		}
	}
	sums := s.sums[:leaf.End-leaf.Start]
	for i := range sums {
		sums[i] = start
	}
	for group := range s.bounds {
		addBounds(sums, &s.bounds[group], s.Cells[group][leaf.Start:leaf.End])
	}
	for i := range sums {
		sum := &sums[i]
		if sum[0]&sum[1]&sum[2]&sum[3]&sum[4]&sum[5]&sum[6]&sum[7]&laneTops == laneTops {
			continue
		}
		// One mask for all words, as a loop for each would be mispredicted.
		near := ^sum[0]&laneTops>>7 | ^sum[1]&laneTops>>6 | ^sum[2]&laneTops>>5 | ^sum[3]&laneTops>>4 |
			^sum[4]&laneTops>>3 | ^sum[5]&laneTops>>2 | ^sum[6]&laneTops>>1 | ^sum[7]&laneTops
		for near >>= laneBits - len(sum); near != 0; near &= near - 1 {
			bit := uint(bits.TrailingZeros64(near))
			s.pending = append(s.pending, candidate{lane: int(bit%laneBits*wordLanes + bit/laneBits), point: leaf.Start + i})
		}
	}
	if len(s.pending) >= 64 {
		s.settle()
	}
}

// addBounds adds a group of features' bounds to the sums of some points.
func addBounds(sums []lanes, bounds *groupBounds, cells []uint32) {
	sums = sums[:len(cells)]
	for i, c := range cells {
		sum, p, q, r, s := &sums[i], &bounds[0][byte(c)], &bounds[1][byte(c>>8)], &bounds[2][byte(c>>16)], &bounds[3][c>>24]
		sum[0] += p[0] + q[0] + r[0] + s[0]
		sum[1] += p[1] + q[1] + r[1] + s[1]
		sum[2] += p[2] + q[2] + r[2] + s[2]
		sum[3] += p[3] + q[3] + r[3] + s[3]
		sum[4] += p[4] + q[4] + r[4] + s[4]
		sum[5] += p[5] + q[5] + r[5] + s[5]
		sum[6] += p[6] + q[6] + r[6] + s[6]
		sum[7] += p[7] + q[7] + r[7] + s[7]
	}
}
