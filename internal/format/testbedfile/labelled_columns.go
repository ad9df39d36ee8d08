package testbedfile

import (
	"cmp"
	"fmt"
	"math"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"credence/internal/format/table"
	"credence/internal/lists"
	"credence/internal/testbed"
)

const (
	// maxValues is the most that a column of labels, sensors or categories holds. Text with more names things.
	maxValues = 100
	// maxCategories bounds the features of one column of text.
	maxCategories = 20
	// blank is the code of a missing value.
	blank = math.MaxUint16
)

// Flow tables bring these. NSL-KDD's difficulty counts the learners that got the row's label right.
var (
	bookkeepingName = regexp.MustCompile(`^((s|l|start_?|end_?)time|flow_id)$`)
	difficultyName  = regexp.MustCompile(`^difficulty(_level)?$`)
	infinity        = regexp.MustCompile(`(?i)^[+-]?(inf|infinity|∞)$`)
)

// coded is a column as a number for each row's value, until it has more values than its limit.
type coded struct {
	heading string
	index   int
	limit   int
	keyOf   func(string) string
	// values holds the first spelling of each of the keys, and counts its rows.
	values, keys  []string
	counts        []int
	codes         []uint16
	byCell, byKey map[string]uint16
	overflows     bool
}

func (c *coded) observe(cell string) {
	if c.overflows {
		return
	}
	code, known := c.byCell[cell]
	if !known {
		cell = strings.Clone(cell)
		key := c.keyOf(cell)
		if code, known = c.byKey[key]; table.IsMissing(cell) {
			code = blank
		} else if !known {
			code, c.overflows = uint16(len(c.keys)), len(c.keys) == c.limit
			c.byKey[key], c.values, c.keys, c.counts = code, append(c.values, cell), append(c.keys, key), append(c.counts, 0)
		}
		c.byCell[cell] = code
	}
	if c.codes = append(c.codes, code); code != blank {
		c.counts[code]++
	}
}

// kinds counts the cells of numbers and of words, as far as they were coded.
func (c *coded) kinds() (numbers, words int) {
	for i, value := range c.values {
		if table.IsNumber(value) || infinity.MatchString(value) {
			numbers += c.counts[i]
		} else if !table.IsNone(value) {
			words += c.counts[i]
		}
	}
	return numbers, words
}

// feature returns how the column is read, or else why it is not.
func (c *coded) feature(attack []bool, rows []int) (_ testbed.Column, unfit string) {
	numbers, words := c.kinds()
	name, isText := featureName(c.heading), words > numbers
	if unfit = (&column{Feature: testbed.Feature{Name: name}, numbers: numbers + words}).unfit(); unfit != "" {
		return testbed.Column{}, unfit
	}
	_, notAddress := netip.ParseAddr(c.values[0])
	switch {
	case bookkeepingName.MatchString(name):
		return testbed.Column{}, "an index or a time"
	case notAddress == nil:
		return testbed.Column{}, "addresses, which would tell who attacked here and not how"
	case isText && c.overflows:
		return testbed.Column{}, fmt.Sprintf("text with over %d values", maxValues)
	case difficultyName.MatchString(name) || !c.overflows && c.betrays(attack, rows, isText):
		return testbed.Column{}, "it gives the label away"
	case !isText:
		return testbed.Column{Heading: c.heading}, ""
	}
	commonest := slices.SortedFunc(slices.Values(c.keys), func(a, b string) int {
		return cmp.Or(c.counts[c.byKey[b]]-c.counts[c.byKey[a]], cmp.Compare(a, b))
	})
	return testbed.Column{Heading: c.heading, Values: commonest[:min(len(commonest), maxCategories)]}, ""
}

// betrays reports whether the column is another label: no value of it is in both classes, and it is text or has just one for the normal rows.
func (c *coded) betrays(attack []bool, rows []int, isText bool) bool {
	classOf, normals := map[uint16]bool{}, 0
	for _, row := range rows {
		class, seen := classOf[c.codes[row]]
		if seen && class != attack[row] {
			return false
		}
		if !seen {
			if classOf[c.codes[row]] = attack[row]; !attack[row] {
				normals++
			}
		}
	}
	// A measurement may rest at one value too, but it takes many in an attack.
	return isText || normals == 1 && len(classOf) <= maxCategories
}

// indicators returns a feature for each of some values of a column of text.
func (c *coded) indicators(keys []string) []testbed.Feature {
	return lists.Map(keys, func(key string) testbed.Feature {
		values := make([]float64, len(c.codes))
		if wanted, found := c.byKey[key]; found {
			for row, code := range c.codes {
				if code == wanted {
					values[row] = 1
				}
			}
		}
		return testbed.Feature{Name: featureName(c.heading) + "=" + key, Heading: c.heading + "=" + key, Values: values}
	})
}

// countsRows reports whether the values rise in equal steps. In a sorted table such a column would give the label away.
func countsRows(values []float64) bool {
	for i := 2; i < len(values); i++ {
		if values[i]-values[i-1] != values[1]-values[0] {
			return false
		}
	}
	return len(values) > 2 && values[1] > values[0]
}
