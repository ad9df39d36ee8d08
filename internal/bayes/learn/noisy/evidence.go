package noisy

import (
	"math"
	"math/bits"

	"credence/internal/bayes"
)

const (
	// Log-likelihood ratios are whole numbers of ticks, up to maxTicks in size.
	ticksPerNat = 64
	maxTicks    = 24 * ticksPerNat
	// Rows are grouped by their evidence: worth about -3 or less, -2, ..., 3 or
	// more alerts.
	classes = 7
)

var ratioOfTicks = func() (ratios [2*maxTicks + 1]float64) {
	for i := range ratios {
		ratios[i] = math.Exp(float64(i-maxTicks) / ticksPerNat)
	}
	return ratios
}()

func tickIndex(ticks int32) int32 { return max(-maxTicks, min(maxTicks, ticks)) + maxTicks }

// sensor is the error model that all columns share.
type sensor struct {
	falseAlert, miss float64
	// alert is the evidence of an alert for a compromise, and quiet that of no
	// alert against one, in ticks.
	alert, quiet int32
	classOf      [2*maxTicks + 1]uint8
}

func newSensor(falseAlert, miss float64) sensor {
	s := sensor{falseAlert: falseAlert, miss: miss}
	s.alert = int32(math.Round(ticksPerNat * math.Log((1-miss)/falseAlert)))
	s.quiet = int32(math.Round(ticksPerNat * math.Log((1-falseAlert)/miss)))
	for i := range s.classOf {
		ticks, unit := float64(i-maxTicks), s.alert
		if ticks < 0 {
			unit = s.quiet
		}
		s.classOf[i] = uint8(max(0, min(classes-1, math.Round(ticks/float64(unit))+classes/2)))
	}
	return s
}

// evidence is what the alerts say about one node's state, row by row.
type evidence struct {
	// ticks holds each row's log-likelihood ratio of on to off.
	ticks []int32
	// members holds the rows of each class, word by word, and excess the
	// class's likelihood ratio minus one.
	members [][classes]uint64
	excess  [classes]float64
}

// classify groups the given number of rows by their ticks.
func (e *evidence) classify(s *sensor, rows int) {
	var sums, sizes [classes]int
	clear(e.members)
	for row, ticks := range e.ticks[:rows] {
		i := tickIndex(ticks)
		class := s.classOf[i]
		e.members[row/64][class] |= 1 << (uint(row) % 64)
		sums[class] += int(i) - maxTicks
	}
	for w := range e.members {
		for class, word := range &e.members[w] {
			sizes[class] += bits.OnesCount64(word)
		}
	}
	for class, size := range sizes {
		e.excess[class] = math.Expm1(float64(sums[class]) / float64(max(size, 1)) / ticksPerNat)
	}
}

// count returns how many of the rows are in each class.
func (e *evidence) count(rows bayes.Bits) [classes]float64 {
	var n0, n1, n2, n3, n4, n5, n6 int
	members := e.members[:len(rows)]
	for w, word := range rows {
		if word == 0 {
			continue
		}
		m := &members[w]
		n0 += bits.OnesCount64(word & m[0])
		n1 += bits.OnesCount64(word & m[1])
		n2 += bits.OnesCount64(word & m[2])
		n3 += bits.OnesCount64(word & m[3])
		n4 += bits.OnesCount64(word & m[4])
		n5 += bits.OnesCount64(word & m[5])
		n6 += bits.OnesCount64(word & m[6])
	}
	return [classes]float64{float64(n0), float64(n1), float64(n2), float64(n3), float64(n4), float64(n5), float64(n6)}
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
