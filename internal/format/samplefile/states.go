package samplefile

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"credence/internal/bayes"
	"credence/internal/format/table"
	"credence/internal/words"
)

// maxSpellings bounds a column's memory of cells that it has seen.
const maxSpellings = 8 * bayes.MaxStates

// nodeColumn turns the cells of one column into names of states.
type nodeColumn struct {
	index int
	// bySpelling is a cache of state.
	bySpelling map[string]string
	// byKey gives the state for a name in lower case.
	byKey map[string]string
	// firstLine gives the line on which each state in byKey first stood.
	firstLine map[string]int
	// truthWords holds the words that first became "0" and "1". They get their
	// names back if the column proves to hold other words: yes, no, maybe.
	truthWords map[string]string
	// crowded is the state of all further whole numbers once there are too many. The
	// column is then fit only for counts, or for cutting.
	crowded string
	// full means that the column has run out of states, so that its further cells are only measured.
	full bool
	// measured holds by row the numbers that no state stands for, and NaN elsewhere.
	measured []float64
}

// state returns the state that a cell names, or "" if it is unobserved.
func (c *nodeColumn) state(cell string, line int) string {
	if state, ok := c.bySpelling[cell]; ok {
		return state
	}
	if c.bySpelling == nil {
		c.bySpelling, c.byKey, c.firstLine = map[string]string{}, map[string]string{}, map[string]int{}
	}
	cell = strings.Clone(cell) // The cell shares its memory with a whole line.
	state := c.interpret(cell, line)
	if len(c.bySpelling) < maxSpellings {
		c.bySpelling[cell] = state
	}
	return state
}

func (c *nodeColumn) interpret(cell string, line int) string {
	if table.IsMissing(cell) {
		return ""
	}
	key := words.Key(cell)
	switch key {
	case "true", "yes":
		return c.truth("1", cell)
	case "false", "no":
		return c.truth("0", cell)
	}
	if value, ok := table.Number(cell); ok && math.Abs(value) < 1e15 {
		// Adding zero turns -0 into 0.
		cell = strconv.FormatFloat(value+0, 'f', -1, 64)
		key = cell
		// Ten digits bypass byKey.
		if _, seen := c.byKey[key]; !seen && len(c.byKey) >= bayes.MaxStates-11 && value > 0 && value == math.Trunc(value) {
			c.crowded = cmp.Or(c.crowded, cell)
			return c.crowded
		}
	}
	if _, seen := c.byKey[key]; !seen {
		c.byKey[key], c.firstLine[cell] = cell, line
	}
	return c.byKey[key]
}

func (c *nodeColumn) truth(state, word string) string {
	if c.truthWords == nil {
		c.truthWords = map[string]string{}
	}
	if _, seen := c.truthWords[state]; !seen {
		c.truthWords[state] = word
	}
	return state
}

// stateKinds holds a column's states by what they look like.
type stateKinds struct {
	numbers, nones, words []string
	fractional            bool
}

func sortStates(states []string) stateKinds {
	var kinds stateKinds
	for _, state := range states {
		switch value, isNumber := table.Number(state); {
		case isNumber:
			kinds.numbers = append(kinds.numbers, state)
			kinds.fractional = kinds.fractional || value != math.Trunc(value)
		case table.IsNone(state):
			kinds.nones = append(kinds.nones, state)
		default:
			kinds.words = append(kinds.words, state)
		}
	}
	return kinds
}

// isContinuous tells measurements from numbered levels such as 0, 0.5 and 1:
// levels are few, or whole, and they recur.
func (k stateKinds) isContinuous(rows int) bool {
	const fewLevels = 20
	levels := len(k.numbers)
	if k.fractional {
		return levels > fewLevels || levels > 3 && 2*levels > rows
	}
	return levels > fewLevels && 4*levels > rows
}

// strayWord returns a word that occurs once in a column where nearly all else
// is numbers or truth values. It is far likelier a slip than a state.
func (k stateKinds) strayWord(samples *bayes.Samples, column int) (word string, ok bool) {
	const numbersPerWord = 10
	numbers, words := 0, 0
	for i, state := range samples.States(column) {
		count := samples.Sets(column)[i].Count()
		if slices.Contains(k.numbers, state) {
			numbers += count
		} else if slices.Contains(k.words, state) {
			if words += count; count == 1 && !ok {
				word, ok = state, true
			}
		}
	}
	return word, ok && numbers >= numbersPerWord*words
}
