package bundle

import (
	"cmp"
	"fmt"
	"strings"

	"credence/internal/experiment"
	"credence/internal/report"
	"credence/internal/tabular"
	"credence/internal/view"
)

// Compare holds a rerun to every result of the original, exactly, but for the
// columns that hold a time.
func Compare(original, rerun experiment.Results, trials int) (agreement view.Agreement) {
	positions := make([]int, len(original.Columns))
	for i, column := range original.Columns {
		positions[i] = rerun.Index(column.Name)
	}
	for number := 1; number <= trials; number++ {
		before := original.Of(number)
		if len(before) == 0 || failure(before) != "" {
			continue
		}
		agreement.Compared++
		if found := difference(original.Columns, positions, before, rerun.Of(number)); found != "" {
			agreement.Different++
			agreement.First = cmp.Or(agreement.First, fmt.Sprintf("trial %d %s", number, found))
		}
	}
	agreement.Same = agreement.Compared > 0 && agreement.Different == 0
	switch different, compared := report.Thousands(agreement.Different), report.Count(agreement.Compared, "trial"); {
	case agreement.Compared == 0:
		agreement.Verdict = "The original has no results to compare with."
	case agreement.Same:
		agreement.Verdict = fmt.Sprintf("The numbers are the same as the original's in %s, times aside.", compared)
	default:
		agreement.Verdict = fmt.Sprintf("The numbers differ from the original's in %s of %s. First, %s.", different, compared, agreement.First)
	}
	return agreement
}

func failure(rows [][]tabular.Cell) string { return rows[0][len(rows[0])-1].String() }

// difference describes how one trial's rows differ, if they do.
func difference(columns []tabular.Column, positions []int, before, after [][]tabular.Cell) string {
	switch {
	case len(after) == 0:
		return "has no result"
	case failure(after) != "":
		return "failed: " + failure(after)
	case len(before) != len(after):
		return fmt.Sprintf("has %s, and had %d", report.Count(len(after), "row"), len(before))
	}
	for r, row := range before {
		for i, column := range columns {
			switch {
			case strings.HasSuffix(column.Name, "seconds"):
			case positions[i] < 0:
				return "has no " + column.Name
			case after[r][positions[i]] != row[i]:
				return fmt.Sprintf("has %s %q, and had %q", column.Name, after[r][positions[i]], row[i])
			}
		}
	}
	return ""
}
