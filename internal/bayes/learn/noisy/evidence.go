package noisy

import (
	"math"
	"math/bits"
	"slices"

	"credence/internal/bayes"
)

// Log-likelihood ratios are whole numbers of ticks, up to maxTicks in size.
const (
	ticksPerNat = 128
	maxTicks    = 16 * ticksPerNat
)

// Tables by tickIndex: eˣ, ln(1 + eˣ) in ticks, eˣ/(1 + eˣ), and a row's grade.
var (
	ratioOfTicks = tabled(math.Exp)
	softplus     = tabled(func(nats float64) int32 { return ticksOf(1 + math.Exp(nats)) })
	chanceOf     = tabled(func(nats float64) float64 { return 1 / (1 + math.Exp(-nats)) })
	gradeOf      = tabled(func(nats float64) uint8 {
		grade, _ := slices.BinarySearch([]float64{-3, -1, 0.7, 2.5, 5}, nats)
		return uint8(grade)
	})
)

func tabled[T any](of func(nats float64) T) (table [2*maxTicks + 1]T) {
	for i := range table {
		table[i] = of(float64(i-maxTicks) / ticksPerNat)
	}
	return table
}

func ticksOf(ratio float64) int32 { return int32(math.Round(ticksPerNat * math.Log(ratio))) }

func tickIndex(ticks int32) int32 { return max(-maxTicks, min(maxTicks, ticks)) + maxTicks }

func softplusOf(ticks int32) int32 { return max(ticks, softplus[tickIndex(ticks)]) }

// What a node's own sensor reports in a row.
const (
	alerted = iota
	silent
	unobserved
	reports
)

// Rows are put in classes by their report, and by one of a few grades of their evidence.
const (
	grades  = 6
	classes = reports * grades
)

// class is a set of rows whose evidence is about the same.
type class struct {
	report int
	rows   bayes.Bits
	// ratio is the likelihood of the alerts if the node is compromised, over that if it is safe.
	ratio float64
}

// evidence is what the alerts say about one node's state, row by row.
type evidence struct {
	// ticks holds each row's log-likelihood ratio of on to off, if the node's sensor has the rates under.
	ticks []int32
	under rates
	// classes holds those that have rows.
	classes []class
	members world
}

// reportsOf returns the rows of word w with each report.
func (t *table) reportsOf(node, w int) [reports]uint64 {
	alert, quiet := t.alerts[node][w], t.quiets[node][w]
	return [reports]uint64{alert, quiet, t.all[w] &^ alert &^ quiet}
}

// classify groups the rows by their ticks. A class's ratio is the one that gives its rows' mean chance
// of a compromise at even odds. The mean of the logs would take doubtful alerts for false ones.
func (e *evidence) classify(t *table, node int) {
	var sums, sizes [classes]float64
	var chances [64]float64
	for w := range t.all {
		// Nothing here is stored at a place that depends on the data, as the loads after it would wait.
		graded, reported := gradeRows((*[64]int32)(e.ticks[64*w:]), &chances), t.reportsOf(node, w)
		for report, within := range reported {
			for grade, rows := range graded {
				class, sum, rows := report*grades+grade, 0.0, rows&within
				if e.members[class][w] = rows; rows == 0 {
					continue
				}
				for rest := rows; rest != 0; rest &= rest - 1 {
					sum += chances[bits.TrailingZeros64(rest)&63]
				}
				sums[class] += t.weightOf(w) * sum
				sizes[class] += t.weightOf(w) * float64(bits.OnesCount64(rows))
			}
		}
	}
	e.classes = e.classes[:0]
	for at, size := range sizes {
		if size > 0 {
			e.classes = append(e.classes, class{at / grades, e.members[at], sums[at] / (size - sums[at])})
		}
	}
}

// gradeRows returns a word's rows of each grade, and writes their chances.
func gradeRows(ticks *[64]int32, chances *[64]float64) [grades]uint64 {
	var ones, twos, fours uint64
	for i := 63; i >= 0; i-- {
		at := tickIndex(ticks[i])
		grade := uint64(gradeOf[at])
		chances[i], ones, twos, fours = chanceOf[at], 2*ones+grade&1, 2*twos+grade>>1&1, 2*fours+grade>>2
	}
	low := ^(twos | fours)
	return [grades]uint64{low &^ ones, low & ones, twos &^ ones, twos & ones, fours &^ ones, fours & ones}
}

// scales returns, for each report, by how much other rates change its likelihood if the node is safe, and if it is compromised.
func scales(from, to rates) [reports][2]float64 {
	return [reports][2]float64{
		{to[falseAlert] / from[falseAlert], (1 - to[miss]) / (1 - from[miss])},
		{(1 - to[falseAlert]) / (1 - from[falseAlert]), to[miss] / from[miss]},
		{1, 1},
	}
}

// lanes holds a byte for each of the 64 rows of a word.
type lanes [8]uint64

// byteLanes[b] has bit i of b in its byte i.
var byteLanes = func() (table [256]uint64) {
	for b := range table {
		for i := range 8 {
			table[b] |= uint64(b>>i&1) << (8 * i)
		}
	}
	return table
}()

// add adds amount to the bytes of the rows in word. None may overflow.
func (l *lanes) add(word, amount uint64) {
	l[0] += amount * byteLanes[uint8(word)]
	l[1] += amount * byteLanes[uint8(word>>8)]
	l[2] += amount * byteLanes[uint8(word>>16)]
	l[3] += amount * byteLanes[uint8(word>>24)]
	l[4] += amount * byteLanes[uint8(word>>32)]
	l[5] += amount * byteLanes[uint8(word>>40)]
	l[6] += amount * byteLanes[uint8(word>>48)]
	l[7] += amount * byteLanes[word>>56]
}
