package learn

import (
	"math"
	"slices"
	"strconv"
	"testing"

	"credence/internal/bayes"
	"credence/internal/halt"
	"credence/internal/seed"
)

// countByRows returns a family's sorted cell counts over the rows in which all
// of it, and the column also, are observed.
func countByRows(s *bayes.Samples, family []int, also int) []int {
	cells := map[string]int{}
	for row := range s.Rows() {
		key, observed := "", s.Cell(row, also) != ""
		for _, column := range family {
			key += s.Cell(row, column) + ","
			observed = observed && s.Cell(row, column) != ""
		}
		if observed {
			cells[key]++
		}
	}
	var sizes []int
	for _, n := range cells {
		sizes = append(sizes, n)
	}
	return positive(sizes)
}

func positive(counts []int) []int {
	return slices.DeleteFunc(slices.Sorted(slices.Values(counts)), func(n int) bool { return n == 0 })
}

func TestCountsEqualThoseTakenRowByRow(t *testing.T) {
	for trial := range 20 {
		rng := seed.Rand(uint64(trial), "counts")
		samples := tabulate(numbered(7), 50+rng.IntN(900), func(int) []string {
			row := make([]string, 7)
			for i := range row {
				if i%3 != 0 || rng.IntN(5) > 0 {
					row[i] = noisyCopy("0", 2+i, 0.7, rng)
				}
			}
			return row
		})
		c, nodes := &counter{table: newTable(halt.Never, samples)}, rng.Perm(7)
		for range 15 {
			tail := nodes[rng.IntN(7):] // The families share prefixes of every length.
			rng.Shuffle(len(tail), func(i, j int) { tail[i], tail[j] = tail[j], tail[i] })
			last := 1 + rng.IntN(6)
			c.focus(nodes[0], nodes[1:last])
			got := c.count(nodes[last])
			if !slices.Equal(positive(got.with.cells), countByRows(samples, nodes[:last+1], nodes[last])) ||
				!slices.Equal(positive(got.with.totals), countByRows(samples, nodes[1:last+1], nodes[0])) ||
				!slices.Equal(positive(got.without.cells), countByRows(samples, nodes[:last], nodes[last])) {
				t.Fatalf("trial %d: wrong counts for %v", trial, nodes[:last+1])
			}
		}
	}
}

func TestSixtyParentsNeedNoHugeTable(t *testing.T) {
	const rows = 1000
	rng := seed.Rand(1, "wide")
	samples := tabulate(numbered(61), rows, func(int) []string {
		row := make([]string, 61)
		for i := range row {
			row[i] = strconv.Itoa(rng.IntN(4))
		}
		return row
	})
	c, family := &counter{table: newTable(halt.Never, samples)}, rng.Perm(61)
	// Every row has a configuration of its own, in which the child is a guess.
	for _, score := range []Score{K2, BDeu} {
		if got, want := c.familyScore(score, family[0], family[1:]), -rows*math.Log(4); !near(got, want) {
			t.Errorf("%s = %v, want %v", score, got, want)
		}
	}
}
