package baseline

import (
	"math"
	"slices"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"credence/internal/halt"
)

const (
	// maxGroup bounds the signals that are predicted from each other, as the work grows with its square.
	maxGroup = 128
	folds    = 4
	// chunkRows of a group fit in the processor's nearest cache.
	chunkRows = 64
	// A residual's scale is its usualShare quantile on held-out rows, and at least leastScale of the signal's deviation.
	usualShare, leastScale = 0.95, 0.05
	// A residual counts by the square of its part between these many scales, so that neither noise nor one wild value decides.
	leastResidual, mostResidual = 0.5, 3
)

// Group holds how some signals follow from each other and from the row before.
type Group struct {
	// Members are places in the list of signals.
	Members []int `json:"members"`
	// Moments holds, by row, the mean products of the members' standard scores and then those of the row before.
	Moments []float64 `json:"moments"`
	Ridge   float64   `json:"ridge"`
	// Scales are those of the members' residuals.
	Scales []float64 `json:"scales"`
}

func (g Group) valid(list []Signal) bool {
	size := len(g.Members)
	return size > 0 && size <= maxGroup && len(g.Moments) == 4*size*size && len(g.Scales) == size && g.Ridge > 0 && slices.Min(g.Scales) > 0 &&
		!slices.ContainsFunc(g.Members, func(i int) bool { return i < 0 || i >= len(list) || list[i].Deviation <= 0 })
}

// regress returns each member's weights, whose product with both rows' scores is its residual under ridge
// regression on the rest. They are rows of the inverse of the moments, with noise added for each member.
func regress(moments, noise []float64, ridge float64) (weights [][]float64) {
	size := len(noise)
	matrix, inverse := mat.NewSymDense(2*size, slices.Clone(moments)), mat.NewSymDense(2*size, nil)
	for i := range 2 * size {
		matrix.SetSym(i, i, matrix.At(i, i)+ridge+noise[i%size])
	}
	var factors mat.Cholesky
	if factors.Factorize(matrix) {
		_ = factors.InverseTo(inverse) // A poor condition is no fault here, as the ridge bounds it.
	}
	for i := range size {
		row := make([]float64, 2*size)
		if pivot := inverse.At(i, i); pivot > 0 {
			floats.Scale(1/pivot, mat.Row(row, i, inverse))
		}
		weights = append(weights, row)
	}
	return weights
}

// departures turns residuals, in units of their scales, into what each counts.
func departures(residuals []float64) {
	f64.Abs(residuals, residuals)
	f64.Clamp(residuals, residuals, leastResidual, mostResidual)
	f64.AddScalar(residuals, residuals, -leastResidual)
	f64.Mul(residuals, residuals, residuals)
}

// learnRelations sets the groups, and the threshold that a held-out block passes with the given chance.
func (s *Signals) learnRelations(stop halt.Signal, t *table, values [][]float64, chance float64) {
	var varying []int
	for i, signal := range s.List {
		if values[i] != nil && signal.Deviation > 0 && !signal.ticks() {
			varying = append(varying, i)
		}
	}
	if varying == nil {
		return
	}
	sums := make([]float64, t.rows)
	// Neighbours by name are likeliest to be related.
	groups := (len(varying) + maxGroup - 1) / maxGroup
	for members := range slices.Chunk(varying, (len(varying)+groups-1)/groups) {
		r := regression{stop: stop, table: t, list: s.List, values: values, Group: Group{Members: members}}
		r.fit(sums)
		s.Groups = append(s.Groups, r.Group)
	}
	maxima := make([]float64, blockCount)
	var recent movingMean
	for block := range maxima {
		from, until := blockOf(block, t.rows)
		for _, sum := range sums[from:until] {
			maxima[block] = max(maxima[block], recent.add(sum))
		}
	}
	// The least that counts is one signal that is far off for half the span, or under a generous budget for one row.
	least := (mostResidual - leastResidual) * (mostResidual - leastResidual) * max(1.0/smoothRows, 0.5-chance)
	s.Threshold = max(extreme(maxima, chance), least)
}

// movingMean is that of the last smoothRows values, which are 0 at first.
type movingMean struct {
	values [smoothRows]float64
	next   int
}

func (m *movingMean) add(value float64) (mean float64) {
	m.values[m.next], m.next = value, (m.next+1)%smoothRows
	for _, v := range m.values {
		mean += v
	}
	return mean / smoothRows
}

// regression fits one group. Its sums are VecMat's, which adds in the same order on any processor.
type regression struct {
	Group
	stop   halt.Signal
	table  *table
	list   []Signal
	values [][]float64
	chunk  []float64
}

// chunks visits a fold's rows that follow another. The columns are the members' scores there, and then those a row
// earlier. They lie chunkRows apart in r.chunk.
func (r *regression) chunks(fold int, visit func(first int, columns [][]float64)) {
	size := len(r.Members)
	columns := make([][]float64, 2*size)
	r.table.stretches(fold*r.table.rows/folds, (fold+1)*r.table.rows/folds, func(from, until int, fresh bool) {
		if fresh {
			from++
		}
		for ; from < until; from += chunkRows {
			r.stop.Check()
			rows := min(chunkRows, until-from)
			for i, member := range r.Members {
				now, before := r.chunk[i*chunkRows:][:rows], r.chunk[(size+i)*chunkRows:][:rows]
				values, mean, scale := r.values[member], r.list[member].Mean, 1/r.list[member].Deviation
				f64.AddScalar(now, values[from:], -mean)
				f64.Scale(now, now, scale)
				before[0] = (values[from-1] - mean) * scale
				copy(before[1:], now)
				columns[i], columns[size+i] = now, before
			}
			visit(from, columns)
		}
	})
}

// products returns the upper triangle of the sums of a fold's products, and its number of rows.
func (r *regression) products(fold int) (sums []float64, rows float64) {
	size, width := len(r.Members), 2*len(r.Members)
	sums = make([]float64, width*width)
	byRow, products := make([]float64, width*chunkRows), make([]float64, width)
	// The earlier rows are the same but for the ends of each run of chunks.
	last, next := make([]float64, size), -1
	addEnd := func(sign float64, scores []float64) {
		for i, score := range scores {
			floats.AddScaled(sums[(size+i)*width+size+i:][:size-i], sign*score, scores[i:])
		}
	}
	r.chunks(fold, func(first int, columns [][]float64) {
		count := len(columns[0])
		for j, column := range columns {
			for row, score := range column {
				byRow[row*width+j] = score
			}
		}
		for i, now := range columns[:size] {
			f64.VecMat(products[i:], now, byRow[i:], width)
			f64.Add(sums[i*width+i:], sums[i*width+i:], products[i:])
		}
		if first != next {
			addEnd(-1, last)
			addEnd(1, byRow[size:width])
		}
		copy(last, byRow[(count-1)*width:])
		rows, next = rows+float64(count), first+count
	})
	addEnd(-1, last)
	for i := range size {
		floats.Add(sums[(size+i)*width+size+i:][:size-i], sums[i*width+i:][:size-i])
	}
	return sums, rows
}

// fit adds each row's departures, under the weights of the other folds, to sums.
func (r *regression) fit(sums []float64) {
	size, rows := len(r.Members), r.table.rows
	var products [folds][]float64
	var counts [folds]float64
	r.Moments, r.chunk = make([]float64, 4*size*size), make([]float64, 2*size*chunkRows)
	for fold := range folds {
		products[fold], counts[fold] = r.products(fold)
		floats.Add(r.Moments, products[fold])
	}
	count := max(1, floats.Sum(counts[:]))
	// The ridge is next to nothing where rows abound, and grows as the weights come to outnumber them.
	r.Ridge = max(1e-5, math.Pow(float64(size)/count, 2))
	residuals := make([]float64, size*rows)
	for fold := range folds {
		others := floats.SubTo(products[fold], r.Moments, products[fold])
		floats.Scale(1/max(1, count-counts[fold]), others)
		weights := regress(others, make([]float64, size), r.Ridge)
		r.chunks(fold, func(first int, columns [][]float64) {
			for i, row := range weights {
				f64.VecMat(residuals[i*rows+first:][:len(columns[0])], row, r.chunk, chunkRows)
			}
		})
	}
	floats.Scale(1/count, r.Moments)
	for i := range size {
		own := residuals[i*rows:][:rows]
		scale := math.Hypot(usualSize(own), leastScale)
		r.Scales = append(r.Scales, scale)
		f64.Scale(own, own, 1/scale)
		departures(own)
		f64.Add(sums, sums, own)
	}
}

// usualSize returns the usualShare quantile of the residuals' sizes, from a histogram with 32 bins to a doubling.
func usualSize(residuals []float64) float64 {
	const shift, leastExponent, exponents = 52 - 5, 1023 - 16, 24
	var counts [exponents << 5]int
	for _, residual := range residuals {
		counts[min(max(int(math.Float64bits(math.Abs(residual))>>shift)-leastExponent<<5, 0), len(counts)-1)]++
	}
	bin := 0
	for left := int(usualShare*float64(len(residuals))) - counts[0]; left > 0; left -= counts[bin] {
		bin++
	}
	return math.Float64frombits(uint64(bin+1+leastExponent<<5) << shift)
}
