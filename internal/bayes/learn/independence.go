package learn

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"
)

// gTest is a G² test of independence, with unadjusted degrees of freedom.
type gTest struct {
	statistic, freedom float64
}

// test tests the current child against other, given the current parents.
func (c *counter) test(other int) gTest {
	return c.newTest(c.family[0], other, c.gain(LogLikelihood, other), c.current().configurations)
}

// newTest returns the test of x against y from the log-likelihood that one
// gains by the other, given a set with so many configurations.
func (t *table) newTest(x, y int, gain, configurations float64) gTest {
	return gTest{statistic: 2 * gain, freedom: float64((t.arity(x)-1)*(t.arity(y)-1)) * configurations}
}

// p returns the chance of so large a statistic under independence.
func (g gTest) p() float64 {
	if g.statistic <= 0 || g.freedom <= 0 {
		return 1
	}
	return mathext.GammaIncRegComp(g.freedom/2, g.statistic/2)
}

// gLevel decides G² tests at a significance level.
type gLevel struct {
	// surprise is minus the logarithm of alpha.
	alpha, surprise float64
}

func newGLevel(alpha float64) gLevel { return gLevel{alpha, -math.Log(alpha)} }

// ample returns a statistic that rejects for certain, by the tail bound of
// Laurent and Massart (2000). Most are larger, and need no p-value.
func (l gLevel) ample(freedom float64) float64 {
	return freedom + 2*math.Sqrt(freedom*l.surprise) + 2*l.surprise
}

func (l gLevel) rejects(g gTest) bool { return g.statistic > l.ample(g.freedom) || g.p() <= l.alpha }

// dependent reports whether test(other) rejects. Each configuration of the
// parents can only add to the statistic, so it stops counting once that is ample.
func (c *counter) dependent(other int, at gLevel) bool {
	l := c.current()
	g := c.newTest(c.family[0], other, 0, l.configurations)
	ample, start := at.ample(g.freedom), 0
	for i, end := range l.ends {
		if end-start > 1 { // A child in one state tells nothing.
			t := c.countSome(other, start, l.ends[i:i+1])
			if g.statistic += 2 * (c.logLikelihood(&t.with) - c.logLikelihood(&t.without)); g.statistic > ample {
				break
			}
		}
		start = end
	}
	return at.rejects(g)
}

// information holds, for each pair of nodes, their mutual information times the
// number of rows in which both are observed: the log-likelihood of their edge.
type information [][]float64

func (t *task) information(ctx context.Context) information {
	n := len(t.columns)
	info := information(slices.Collect(slices.Chunk(make([]float64, n*n), n)))
	t.each(ctx, n, func(c *counter, x int) {
		for y := x + 1; y < n; y++ {
			t.stop.Check()
			info[x][y] = c.pairGain(x, y)
			info[y][x] = info[x][y]
		}
	})
	return info
}

func (c *counter) pairGain(x, y int) float64 {
	a, b := &c.columns[x], &c.columns[y]
	if len(a.states) != 2 || len(b.states) != 2 || !a.complete || !b.complete {
		c.focus(x, nil)
		return c.gain(LogLikelihood, y)
	}
	// The margins and one cell fix a 2×2 table.
	a0, a1, b0, b1 := a.states[0].size, a.states[1].size, b.states[0].size, b.states[1].size
	both, f := a.states[1].overlap(b.states[1].words), c.nLogN
	return f[both] + f[a1-both] + f[b1-both] + f[a0-b1+both] + f[c.rows] - f[a0] - f[a1] - f[b0] - f[b1]
}

// closest returns up to limit other nodes, those that tell most about node first.
func (info information) closest(node, limit int) []int {
	others, row := make([]int, 0, min(limit, len(info))+1), info[node]
	for other, value := range row {
		if other == node || len(others) == limit && value <= row[others[limit-1]] {
			continue
		}
		place, _ := slices.BinarySearchFunc(others, other, info.strongerFirst(node))
		others = slices.Insert(others, place, other)
		others = others[:min(len(others), limit)]
	}
	return others
}

// strongerFirst compares nodes by what they tell about node.
func (info information) strongerFirst(node int) func(a, b int) int {
	row := info[node]
	return func(a, b int) int { return cmp.Or(cmp.Compare(row[b], row[a]), a-b) }
}
