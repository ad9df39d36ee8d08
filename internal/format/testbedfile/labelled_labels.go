package testbedfile

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"credence/internal/format/table"
	"credence/internal/lists"
	"credence/internal/words"
)

// Label is one value of a table's label column.
type Label struct {
	Value  string
	Rows   int
	Normal bool
}

// The patterns match what labelKey returns.
var (
	normalLabel = regexp.MustCompile(`^((normal|benign)(traffic|operation)?|natural|nominal|legitimate|clean|safe|ok|none|non?(attack|events?)|)$`)
	labelBreaks = strings.NewReplacer(" ", "", "_", "", "-", "", ".", "")
)

// labelKey makes one label of "Attack" and "A ttack", of "normal" and "normal.", and of 1 and 1.0.
func labelKey(cell string) string {
	if number, ok := table.Number(cell); ok {
		return strconv.FormatFloat(number, 'g', -1, 64)
	}
	return labelBreaks.Replace(words.Key(cell))
}

// labelsOf says which values of a column are normal: those that are listed, or else those that plainly are.
func labelsOf(column *coded, normal []string) ([]Label, error) {
	labels := make([]Label, len(column.values))
	for i, value := range column.values {
		listed := slices.ContainsFunc(normal, func(name string) bool { return labelKey(name) == column.keys[i] })
		labels[i] = Label{value, column.counts[i], listed || len(normal) == 0 && isPlainlyNormal(column, i)}
	}
	holds := fmt.Sprintf("the column %.40q holds %s", column.heading, spellLabels(labels))
	for _, name := range normal {
		if !slices.Contains(column.keys, labelKey(name)) {
			return labels, fmt.Errorf("no row has the normal label %.40q: %s", name, holds)
		}
	}
	switch normals := len(lists.Where(labels, isNormal)); {
	case len(labels) == 1 || normals == len(labels):
		return labels, fmt.Errorf("an evaluation needs both normal rows and attacks, and %s", holds)
	case normals == 0:
		return labels, fmt.Errorf("say which labels are normal, as that is not plain: %s", holds)
	}
	return labels, nil
}

func isPlainlyNormal(column *coded, value int) bool {
	key := column.keys[value]
	if len(column.keys) != 2 {
		// Among several numbers, 0 may as well be the first attack in the alphabet.
		return normalLabel.MatchString(key) || key == "0" && !slices.ContainsFunc(column.keys, func(k string) bool { return k != "0" && table.IsNumber(k) })
	}
	other := column.keys[1-value]
	if slices.Contains([]string{"0 1", "false true", "no yes", "negative positive"}, key+" "+other) {
		// Under a heading such as is_normal it would be the other way round.
		return !normalLabel.MatchString(strings.TrimPrefix(labelKey(column.heading), "is"))
	}
	return normalLabel.MatchString(key) || key == "0" && !table.IsNumber(other) && !normalLabel.MatchString(other)
}

func isNormal(l Label) bool { return l.Normal }

func spellLabels(labels []Label) string {
	return words.ListSome(lists.Map(labels, func(l Label) string { return fmt.Sprintf("%.40q (%d)", l.Value, l.Rows) }), 20)
}
