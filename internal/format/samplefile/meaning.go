package samplefile

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"credence/internal/bayes"
	"credence/internal/format/table"
	"credence/internal/halt"
	"credence/internal/words"
)

// Meaning is what a user says of the values in a table of samples.
type Meaning struct {
	// Compromised lists states that mean compromised. All others of their columns mean safe.
	Compromised []string
	Numbers     Numbers
	// Bins is the most states into which a continuous column is cut; 0 stands for DefaultBins.
	Bins int
}

// DefaultBins gives a low, a middle and a high state.
const DefaultBins = 3

// Numbers says what a column of several whole numbers holds.
type Numbers string

// Whole numbers are counts of alerts, of which only zero means safe, or states. By
// default they are counts if they range widely, or if their sizes tell nothing.
const (
	CountsOrStates Numbers = "auto"
	Counts         Numbers = "counts"
	States         Numbers = "states"
)

// flag is a column as two sets of rows.
type flag struct{ off, on bayes.Bits }

// flagOf takes the states that pass the test for on, and the others for off.
func flagOf(samples *bayes.Samples, column int, isOn func(state string) bool) flag {
	size := len(bayes.AllRows(samples.Rows()))
	f := flag{make(bayes.Bits, size), make(bayes.Bits, size)}
	for i, state := range samples.States(column) {
		into := f.off
		if isOn(state) {
			into = f.on
		}
		for w, word := range samples.Sets(column)[i] {
			into[w] |= word
		}
	}
	return f
}

// blanksOff returns the flag with every row that is not on as off.
func (f flag) blanksOff(rows int) flag {
	f.off = bayes.AllRows(rows)
	for w := range f.off {
		f.off[w] &^= f.on[w]
	}
	return f
}

// isMark reports whether a column holds one value, which does not say "safe".
func isMark(states []string) bool { return len(states) == 1 && !bayes.IsSafeWord(states[0]) }

func isWhole(states []string) bool {
	return len(states) > 0 && !slices.ContainsFunc(states, func(state string) bool {
		_, err := strconv.ParseUint(state, 10, 64)
		return err != nil
	})
}

// holdsCounts reports whether the table's whole numbers count alerts. All its columns decide together.
func holdsCounts(stop halt.Signal, samples *bayes.Samples, numbers Numbers) bool {
	// States are numbered from 0 or 1 without holes, and there are seldom more.
	const fewStates, enoughRows = 24, 200
	var varied []int
	wide := false
	for column := range samples.Names() {
		stop.Check()
		states := samples.States(column)
		if !isWhole(states) || len(states) < 2 || len(states) == 2 && states[0] == "0" {
			continue
		}
		zero := flagOf(samples, column, isPositive).blanksOff(samples.Rows()).off.Count()
		if zero == 0 {
			continue
		}
		largest := 0.0
		for _, state := range states {
			value, _ := table.Number(state)
			largest = max(largest, value)
		}
		// A measurement is seldom exactly 0.
		oftenZero := 10*zero >= samples.Rows() || !slices.ContainsFunc(samples.Sets(column), func(set bayes.Bits) bool { return set.Count() > zero })
		if len(states) > fewStates && !oftenZero && numbers != Counts {
			return false
		}
		varied, wide = append(varied, column), wide || oftenZero && len(states) > 3 && largest > min(fewStates, 1.5*float64(len(states)))
	}
	if numbers != CountsOrStates && numbers != "" || varied == nil {
		return numbers == Counts
	}
	return wide || samples.Rows() >= enoughRows && !sizesTell(stop, samples, varied)
}

func isPositive(state string) bool { return state != "0" }

// sizesTell reports whether it matters to any column how large a number above 0
// is in another. If not, nothing is lost by asking only whether it is 0.
func sizesTell(stop halt.Signal, samples *bayes.Samples, varied []int) bool {
	const maxColumns = 300
	var sizes, others []flag
	for column := range min(len(samples.Names()), maxColumns) {
		states := samples.States(column)
		others = append(others, flagOf(samples, column, func(state string) bool { return state != states[0] }))
	}
	varied = varied[:min(len(varied), maxColumns)]
	for _, column := range varied {
		positive := slices.DeleteFunc(slices.Clone(samples.States(column)), func(state string) bool { return !isPositive(state) })
		size := flagOf(samples, column, func(state string) bool { return slices.Contains(positive[len(positive)/2:], state) })
		size.off = flagOf(samples, column, func(state string) bool { return slices.Contains(positive[:len(positive)/2], state) }).on
		sizes = append(sizes, size)
	}
	// Chi-squared with one degree of freedom, so high that one table in a hundred passes by chance.
	bar := 2 * math.Log(100*float64(len(sizes)*(len(sizes)+len(others))))
	for i, size := range sizes {
		stop.Check()
		for k, other := range slices.Concat(others, sizes) {
			if k != varied[i] && k != len(others)+i && chiSquared(size, other) > bar {
				return true
			}
		}
	}
	return false
}

func chiSquared(x, y flag) float64 {
	a, b, c, d := x.on.Overlap(y.on), x.on.Overlap(y.off), x.off.Overlap(y.on), x.off.Overlap(y.off)
	lead := float64(a)*float64(d) - float64(b)*float64(c)
	return float64(a+b+c+d) * lead * lead / max(float64(a+b)*float64(c+d)*float64(a+c)*float64(b+d), 1)
}

// readings holds the names of the columns that were read in each way, in the
// order in which the ways came.
type readings struct {
	ways    []string
	columns map[string][]string
}

func (r *readings) add(column, format string, args ...any) {
	way := fmt.Sprintf(format, args...)
	if r.columns[way] == nil {
		r.ways = append(r.ways, way)
	}
	r.columns[way] = append(r.columns[way], column)
}

func (r *readings) notes() (notes []string) {
	for _, way := range r.ways {
		notes = append(notes, fmt.Sprintf("In %s: %s.", words.ListSome(r.columns[way], 6), way))
	}
	return notes
}

const asSaid = "means compromised, as you said"

// interpret turns into 0 and 1 each column whose values tell safe from compromised.
func (m Meaning) interpret(stop halt.Signal, samples *bayes.Samples, counts bool) (*bayes.Samples, []string, error) {
	read, used := readings{columns: map[string][]string{}}, map[string]bool{}
	chosen := func(state string) bool {
		return slices.ContainsFunc(m.Compromised, func(word string) bool { return stateKey(word) == stateKey(state) })
	}
	// In a network of many states, words keep their names. Learners know them all the same.
	general := false
	for column := range samples.Names() {
		states := samples.States(column)
		general = general || len(states) > 2 && !slices.ContainsFunc(states, chosen) && (!counts || !isWhole(states))
	}
	for column, name := range samples.Names() {
		stop.Check()
		var f flag
		states := samples.States(column)
		switch on := bayes.CompromisedState(states); {
		case len(states) > 1 && slices.ContainsFunc(states, chosen):
			f = flagOf(samples, column, chosen)
			read.add(name, "%s "+asSaid, quoteAll(slices.DeleteFunc(slices.Clone(states), func(s string) bool { return !chosen(s) })))
		case isMark(states) && samples.Sets(column)[0].Count() < samples.Rows():
			f = flagOf(samples, column, func(string) bool { return true }).blanksOff(samples.Rows())
			read.add(name, "the only value, %.40q, is taken as compromised, and an empty cell as safe", states[0])
		case slices.Equal(states, []string{"0", "1"}):
		case counts && isWhole(states) && states[0] != "0":
			f = flagOf(samples, column, isPositive).blanksOff(samples.Rows())
			read.add(name, "the numbers are taken as counts of alerts, so any means compromised, and an empty cell safe")
		case counts && isWhole(states):
			f = flagOf(samples, column, isPositive)
			read.add(name, "the numbers are taken as counts of alerts, so any above 0 means compromised")
		case on >= 0:
			if !general {
				f = flagOf(samples, column, func(state string) bool { return state == states[on] })
			}
			read.add(name, "%.40q is taken as compromised, and %.40q as safe", states[on], states[1-on])
		case len(states) == 1 && !general && bayes.IsSafeWord(states[0]):
			f = flagOf(samples, column, func(string) bool { return false })
		case len(states) == 2:
			read.add(name, "nothing tells which of %.40q and %.40q means compromised, so no gate is claimed; "+
				"name that state to get gates and directions", states[0], states[1])
		}
		for _, state := range states {
			used[stateKey(state)] = true
		}
		if f.on != nil {
			samples = samples.WithBinary(column, f.off, f.on)
		}
	}
	if at := slices.IndexFunc(m.Compromised, func(word string) bool { return !used[stateKey(word)] }); at >= 0 {
		return nil, nil, fmt.Errorf("no column holds %.40q, which is said to mean compromised", m.Compromised[at])
	}
	return samples, read.notes(), nil
}

// stateKey is the same for all spellings of a state.
func stateKey(cell string) string { return words.Key(new(nodeColumn).state(cell, 0)) }

func quoteAll(states []string) string {
	for i, state := range states {
		states[i] = fmt.Sprintf("%.40q", state)
	}
	return strings.Join(states, " or ")
}
