package baseline

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"credence/internal/halt"
)

const (
	// maxGroup bounds the signals that are predicted from each other, as the work grows with its square.
	maxGroup = 128
	folds    = 4
	// chunkRows of a group fit in the processor's cache.
	chunkRows = 512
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

func departure(residual, scale float64) float64 {
	// Clipped without a branch, which would be mispredicted half the time.
	x := math.Abs(residual) / scale
	x = (math.Abs(x-leastResidual) - math.Abs(x-mostResidual) + mostResidual - leastResidual) / 2
	return x * x
}

// learnRelations sets the groups, and the threshold that a held-out block passes with the given chance.
func (s *Signals) learnRelations(stop halt.Signal, t *table, values [][]float64, chance float64) {
	var varying []int
	for i, signal := range s.List {
		if signal.Deviation > 0 && !signal.ticks() {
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
	least := departure(mostResidual, 1) * max(1.0/smoothRows, 0.5-chance)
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

// regression fits one group.
type regression struct {
	Group
	stop   halt.Signal
	table  *table
	list   []Signal
	values [][]float64
}

// chunks visits a fold's rows that follow another. The columns are the members' scores there, and then those a row earlier.
func (r *regression) chunks(fold int, visit func(first int, columns [][]float64)) {
	size := len(r.Members)
	buffer, columns := make([]float64, size*(chunkRows+1)), make([][]float64, 2*size)
	r.table.stretches(fold*r.table.rows/folds, (fold+1)*r.table.rows/folds, func(from, until int, fresh bool) {
		if fresh {
			from++
		}
		for ; from < until; from += chunkRows {
			r.stop.Check()
			rows := min(chunkRows, until-from)
			for i, member := range r.Members {
				scores, mean, scale := buffer[i*(chunkRows+1):][:rows+1], r.list[member].Mean, 1/r.list[member].Deviation
				for row, value := range r.values[member][from-1 : from+rows] {
					scores[row] = (value - mean) * scale
				}
				columns[i], columns[size+i] = scores[1:], scores[:rows]
			}
			visit(from, columns)
		}
	})
}

// products returns the upper triangle of the sums of a fold's products, and its number of rows.
func (r *regression) products(fold int) (sums []float64, rows float64) {
	size := len(r.Members)
	sums = make([]float64, 4*size*size)
	r.chunks(fold, func(_ int, columns [][]float64) {
		last := len(columns[0]) - 1
		rows += float64(last + 1)
		for i, now := range columns[:size] {
			for j := i; j < 2*size; j++ {
				product := floats.Dot(now, columns[j])
				// The earlier rows are the same but for their ends.
				if sums[i*2*size+j] += product; j < size {
					sums[(size+i)*2*size+size+j] += product - now[last]*columns[j][last] + columns[size+i][0]*columns[size+j][0]
				}
			}
		}
	})
	return sums, rows
}

// fit adds each row's departures, under the weights of the other folds, to sums.
func (r *regression) fit(sums []float64) {
	size, rows := len(r.Members), r.table.rows
	var products [folds][]float64
	var counts [folds]float64
	r.Moments = make([]float64, 4*size*size)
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
				into := residuals[i*rows+first:][:len(columns[0])]
				for j, weight := range row {
					floats.AddScaled(into, weight, columns[j])
				}
			}
		})
	}
	floats.Scale(1/count, r.Moments)
	for i := range size {
		own := residuals[i*rows:][:rows]
		scale := math.Hypot(usualSize(own), leastScale)
		r.Scales = append(r.Scales, scale)
		for row, residual := range own {
			sums[row] += departure(residual, scale)
		}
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
