// Package tabular holds tables of results and writes them as CSV and LaTeX.
package tabular

import (
	"cmp"
	"encoding/json"
	"math"
	"strconv"
)

// Cell is a text, a finite number, or empty. The zero value is empty.
type Cell struct {
	text     string
	number   float64
	isNumber bool
}

// Text returns a cell that holds s.
func Text[S ~string](s S) Cell { return Cell{text: string(s)} }

// Number returns a cell that holds x. NaN and infinities give an empty cell,
// so they reach neither JSON nor a page.
func Number[N ~int | ~int64 | ~float64](x N) Cell {
	value := float64(x)
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return Cell{}
	}
	return Cell{number: value, isNumber: true}
}

// IsNumber reports whether the cell holds a number.
func (c Cell) IsNumber() bool { return c.isNumber }

// IsEmpty reports whether the cell holds nothing.
func (c Cell) IsEmpty() bool { return c == Cell{} }

// Float returns the cell's number, or NaN if it holds none.
func (c Cell) Float() float64 {
	if !c.isNumber {
		return math.NaN()
	}
	return c.number
}

// String returns the cell's text, or its number without loss.
func (c Cell) String() string {
	switch {
	case !c.isNumber:
		return c.text
	case c.isWhole():
		return strconv.FormatInt(int64(c.number), 10)
	}
	return strconv.FormatFloat(c.number, 'g', -1, 64)
}

func (c Cell) isWhole() bool { return c.number == math.Trunc(c.number) && math.Abs(c.number) < 1e15 }

// Rounded returns the cell for reading: about three significant digits.
func (c Cell) Rounded() string {
	if c.isWhole() {
		return c.String()
	}
	return c.withDecimals()
}

func (c Cell) withDecimals() string {
	size := math.Abs(c.number)
	switch {
	case !c.isNumber:
		return c.text
	case size >= 100:
		return strconv.FormatFloat(c.number, 'f', 0, 64)
	case size >= 10:
		return strconv.FormatFloat(c.number, 'f', 1, 64)
	case size > 1:
		return strconv.FormatFloat(c.number, 'f', 2, 64)
	case size >= 0.01 || size == 0:
		return strconv.FormatFloat(c.number, 'f', 3, 64)
	case size >= 1e-5:
		return strconv.FormatFloat(c.number, 'f', 1-int(math.Floor(math.Log10(size))), 64)
	}
	return strconv.FormatFloat(c.number, 'e', 1, 64)
}

// asChance adds the decimals that tell a probability from 1, short of rounding errors.
func (c Cell) asChance() string {
	if gap := 1 - c.number; c.isNumber && gap > 1e-12 && gap < 0.001 {
		return strconv.FormatFloat(c.number, 'f', int(math.Ceil(-math.Log10(gap)-0.01)), 64)
	}
	return c.withDecimals()
}

// Compare orders numbers by value, before texts.
func (c Cell) Compare(other Cell) int {
	switch {
	case c.isNumber && other.isNumber:
		return cmp.Compare(c.number, other.number)
	case c.isNumber:
		return -1
	case other.isNumber:
		return 1
	}
	return cmp.Compare(c.text, other.text)
}

// MarshalJSON writes a number, a string or null.
func (c Cell) MarshalJSON() ([]byte, error) {
	switch {
	case c.isNumber:
		return []byte(c.String()), nil
	case c.IsEmpty():
		return []byte("null"), nil
	}
	return json.Marshal(c.text)
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (c *Cell) UnmarshalJSON(data []byte) error {
	*c = Cell{}
	if data[0] == '"' || data[0] == 'n' {
		return json.Unmarshal(data, &c.text)
	}
	number, err := strconv.ParseFloat(string(data), 64)
	*c = Number(number)
	return err
}

// GobEncode lets a cell be sorted on disk.
func (c Cell) GobEncode() ([]byte, error) { return c.MarshalJSON() }

// GobDecode reads what GobEncode wrote.
func (c *Cell) GobDecode(data []byte) error { return c.UnmarshalJSON(data) }
