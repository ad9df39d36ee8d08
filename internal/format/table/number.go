package table

import (
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// IsMissing reports whether a cell stands for no value. It leaves out "None",
// which is also an ordinary name for a category; see IsNone.
func IsMissing(cell string) bool {
	switch strings.ToLower(cell) {
	case "", "na", "n/a", "#n/a", "<na>", "nan", "null", "?":
		return true
	}
	return false
}

// IsNone reports whether a cell stands for no value where numbers or truth
// values are expected, though elsewhere it may name a category.
func IsNone(cell string) bool { return cell == "-" || strings.EqualFold(cell, "none") }

// Number returns the finite number in a cell, taking a lone comma or point as
// the decimal mark. It suits a look at one cell; ReadSeries also weighs the
// rest of the table.
func Number(cell string) (value float64, ok bool) {
	n, ok := parseNumber(cell)
	return n.value, ok
}

// Share is Number that also reads a percentage: 80% is 0.8.
func Share(cell string) (value float64, ok bool) {
	digits, isPercentage := strings.CutSuffix(strings.TrimSpace(cell), "%")
	if value, ok = Number(strings.TrimSpace(digits)); isPercentage {
		// Rounded, so that 0.7% is 0.007 and not its neighbour in binary.
		value, _ = strconv.ParseFloat(strconv.FormatFloat(value/100, 'g', 15, 64), 64)
	}
	return value, ok
}

// IsNumber reports whether Number reads the cell.
func IsNumber(cell string) bool {
	_, ok := parseNumber(cell)
	return ok
}

// DecimalMark returns the decimal mark with which Number reads a cell, or 0 if
// either would do, and whether that mark could as well group thousands.
func DecimalMark(cell string) (mark byte, ambiguous bool) {
	if strings.IndexByte(cell, '.') < 0 && strings.IndexByte(cell, ',') < 0 {
		return 0, false
	}
	n, _ := parseNumber(cell)
	return n.mark, n.ambiguous
}

// IsDigit reports whether a byte is one of 0 to 9.
func IsDigit(b byte) bool { return '0' <= b && b <= '9' }

// CountDigits returns how many a text starts with.
func CountDigits(text string) (n int) {
	for n < len(text) && IsDigit(text[n]) {
		n++
	}
	return n
}

type number struct {
	value float64
	// mark is the decimal mark that gives the value, or 0 if either would.
	mark byte
	// ambiguous is set where the mark may as well group thousands: 1,234.
	ambiguous bool
}

var (
	typography = strings.NewReplacer("\u2212", "-", "'", " ", "\u2019", " ")

	groupedWithPoint = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}((,\d{3})+|( \d{3})+)(\.\d+)?$`)
	groupedWithComma = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}((\.\d{3})+|( \d{3})+)(,\d+)?$`)
	ungroupPoint     = strings.NewReplacer(",", "", " ", "")
	ungroupComma     = strings.NewReplacer(".", "", " ", "", ",", ".")
)

func parseNumber(cell string) (number, bool) {
	if n, ok := parseUngrouped(cell); ok {
		return n, true
	}
	cell = minusFirst(typography.Replace(norm.NFKC.String(cell)))
	if n, ok := parseUngrouped(cell); ok {
		return n, true
	}
	var mark byte
	var digits string
	switch {
	case groupedWithPoint.MatchString(cell):
		mark, digits = '.', ungroupPoint.Replace(cell)
	case groupedWithComma.MatchString(cell):
		mark, digits = ',', ungroupComma.Replace(cell)
	default:
		return number{}, false
	}
	if !strings.ContainsAny(cell, ".,") {
		mark = 0
	}
	value, err := strconv.ParseFloat(digits, 64)
	return number{value: value, mark: mark}, err == nil
}

// minusFirst respells the negatives of spreadsheets and ERP systems, (2.3) and 2.3-.
func minusFirst(cell string) string {
	if len(cell) > 2 && cell[0] == '(' && cell[len(cell)-1] == ')' {
		return "-" + cell[1:len(cell)-1]
	}
	if digits, found := strings.CutSuffix(cell, "-"); found {
		return "-" + digits
	}
	return cell
}

// parseUngrouped reads a number with at most one mark, as a decimal mark.
func parseUngrouped(cell string) (number, bool) {
	var n number
	for i := range len(cell) {
		switch c := cell[i]; {
		case c == '.' || c == ',':
			whole := strings.TrimLeft(cell[:i], "+-")
			n.mark = c
			n.ambiguous = len(cell)-i == 4 && len(whole) >= 1 && len(whole) <= 3 && whole[0] != '0'
		case c == 'e' || c == 'E':
			n.ambiguous = false
		case (c < '0' || c > '9') && c != '-' && c != '+':
			return number{}, false
		}
	}
	if n.mark == ',' {
		cell = strings.Replace(cell, ",", ".", 1)
	}
	var err error
	n.value, err = strconv.ParseFloat(cell, 64)
	return n, err == nil
}
