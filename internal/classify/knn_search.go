package classify

import (
	"math/bits"
	"slices"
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

// consider adds a training point to the neighbours, if it is near enough.
func (q *knnQuery) consider(m *KNN, point int) {
	distance := squaredDistance(q.point, m.point(point))
	if distance > q.radius {
		return
	}
	at := len(q.nearest)
	for at > 0 && q.nearest[at-1].distance >= distance {
		at--
	}
	if at == len(q.nearest) || q.nearest[at].distance != distance {
		q.nearest = slices.Insert(q.nearest, at, shell{distance: distance})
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
	b = b[:len(a)]
	j := 0
	for ; j < len(a)-3; j += 4 {
		w, x, y, z := a[j]-b[j], a[j+1]-b[j+1], a[j+2]-b[j+2], a[j+3]-b[j+3]
		sum += (w*w + x*x) + (y*y + z*z)
	}
	for ; j < len(a); j++ {
		sum += (a[j] - b[j]) * (a[j] - b[j])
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
	radiusUnits = 320
)

func (l *lanes) set(lane, value int) {
	word, shift := &l[lane/wordLanes], lane%wordLanes*laneBits
	*word = *word&^((1<<laneBits-1)<<shift) | uint64(value)<<shift
}

// knnSearch finds the exact neighbours of a batch of queries in one walk.
type knnSearch struct {
	*KNN
	batch []*knnQuery
	// bounds holds the least distance to each cell of each pair of features.
	bounds [][gridCells * gridCells]lanes
}

func (s *knnSearch) run(batch []*knnQuery) {
	s.batch = batch
	var open uint64
	for lane, q := range batch {
		q.nearest = make([]shell, 0, min(s.K, len(s.Votes))+1)
		for point := s.Regions[q.home].Start; point < s.Regions[q.home].End; point++ {
			q.consider(s.KNN, point)
		}
		q.units = radiusUnits / max(q.radius, 1e-200)
		open |= 1 << lane
	}
	s.tabulate()
	s.visit(0, open)
	for _, q := range batch {
		q.score, q.nearest = q.attackShare(s.K), nil
	}
}

func (s *knnSearch) tabulate() {
	for pair := range s.bounds {
		first, second := s.cellBounds(2*pair), s.cellBounds(2*pair+1)
		for cell := range s.bounds[pair] {
			a, b, sum := &first[cell%gridCells], &second[cell/gridCells], &s.bounds[pair][cell]
			sum[0], sum[1], sum[2], sum[3] = a[0]+b[0], a[1]+b[1], a[2]+b[2], a[3]+b[3]
			sum[4], sum[5], sum[6], sum[7] = a[4]+b[4], a[5]+b[5], a[6]+b[6], a[7]+b[7]
		}
	}
}

// cellBounds rounds down, and caps each bound so that no sum overflows its lane.
func (s *knnSearch) cellBounds(feature int) (bounds [gridCells]lanes) {
	if feature == len(s.Spans) {
		return bounds
	}
	spans, most := &s.Spans[feature], float64((laneTop-1)/len(s.Spans))
	for lane, q := range s.batch {
		v, word, shift := q.point[feature], lane/wordLanes, uint(lane%wordLanes*laneBits)
		for cell := range bounds {
			gap := nonNegative(spans[cell][0]-v) + nonNegative(v-spans[cell][1])
			bounds[cell][word] |= uint64(int(min(gap*gap*q.units, most))) << (shift % 64)
		}
	}
	return bounds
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
	var sums lanes
	for point := leaf.Start; ; point++ {
		point += skipFar(s.bounds, s.Cells[point*len(s.bounds):leaf.End*len(s.bounds)], &start, &sums)
		if point == leaf.End {
			return
		}
		for word, sum := range sums {
			for near := ^sum & laneTops; near != 0; near &= near - 1 {
				s.batch[word*wordLanes+bits.TrailingZeros64(near)/laneBits].consider(s.KNN, point)
			}
		}
	}
}

// skipFar counts the leading points that are too far from every query, and
// leaves the bounds of the next in sums.
func skipFar(bounds [][gridCells * gridCells]lanes, cells []byte, start, sums *lanes) (skipped int) {
	for ; len(cells) >= len(bounds); cells = cells[len(bounds):] {
		a, b, c, d := start[0], start[1], start[2], start[3]
		e, f, g, h := start[4], start[5], start[6], start[7]
		for pair := range bounds {
			bound := &bounds[pair][cells[pair]]
			a += bound[0]
			b += bound[1]
			c += bound[2]
			d += bound[3]
			e += bound[4]
			f += bound[5]
			g += bound[6]
			h += bound[7]
		}
		if a&b&c&d&e&f&g&h&laneTops != laneTops {
			*sums = lanes{a, b, c, d, e, f, g, h}
			break
		}
		skipped++
	}
	return skipped
}
