package samplefile

import (
	"errors"
	"math"
	"regexp"
	"slices"

	"credence/internal/format/table"
)

var (
	indexName   = regexp.MustCompile(`(?i)^(|#|n|no\.?|nr\.?|i|x|idx|index|row|row[ _.]?(names?|number)|sample|trial|run|case|unnamed: \d+|(.*[ _.-])?id)$`)
	totalsLabel = regexp.MustCompile(`(?i)^((grand )?totals?|sum):?$`)
	timeName    = regexp.MustCompile(`(?i)^(t|ts|when|epoch|seconds|.*_at)$|(^|[ _.-])(date|time|datetime|timestamp)($|[ _.(-])`)
)

// bookkeepingRole returns "an index" or "a time" for a column that labels the
// rows, and "" for a node. The cells are the column's first observed ones. A
// name alone never decides, as a node may well be called "time".
func bookkeepingRole(name string, cells []string) string {
	// With this many rows, a pattern is no longer chance.
	const convincing = 12
	distinct := len(slices.Compact(slices.Sorted(slices.Values(cells))))
	unique := distinct == len(cells) && distinct > 2
	if distinct > 0 && !slices.ContainsFunc(cells, isNotATime) {
		return "a time"
	}
	var numbers []float64
	whole := true
	for _, cell := range cells {
		if value, ok := table.Number(cell); ok {
			numbers = append(numbers, value)
			whole = whole && value == math.Trunc(value)
		}
	}
	ascending := len(numbers) == len(cells) && slices.IsSorted(numbers)
	switch {
	case timeName.MatchString(name) && (unique || distinct >= convincing && (ascending || 2*distinct > len(cells))):
		return "a time"
	case unique && whole && indexName.MatchString(name),
		unique && whole && distinct >= convincing && (ascending || len(numbers) == 0):
		return "an index"
	}
	return ""
}

func isNotATime(cell string) bool {
	// No date is shorter than 1/2/24, and most states are.
	if len(cell) < 6 {
		return true
	}
	_, err := table.ParseTime(cell)
	return err != nil && !errors.Is(err, table.ErrDayOrMonth)
}
