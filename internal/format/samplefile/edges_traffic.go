package samplefile

import (
	"regexp"
	"slices"

	"credence/internal/format/table"
	"credence/internal/words"
)

var (
	timeColumn   = regexp.MustCompile(`(^|[ _.@-])(time|timestamp|datetime|ts)$`)
	volumeColumn = regexp.MustCompile(`(bytes|octets|packets|pkts)([ _.-]|$)`)
	verdict      = regexp.MustCompile(`(?i)^(allow(ed)?|permit(ted)?|accept|pass|deny|denied|drop(ped)?|reject|block(ed)?)$`)
	// An edge list may have one of these kinds of column by chance, but hardly two.
	trafficHints = []*regexp.Regexp{
		regexp.MustCompile(`^(dst|destination)$`),
		regexp.MustCompile(`^(action|policy|verdict)$`),
		regexp.MustCompile(`(^[sd]?|[ _.-]|src|dst)ports?$|^proto(col)?$`),
		regexp.MustCompile(`^(signature|sid|msg|message|alert|event)([ _.-]|$)`),
		timeColumn,
	}
)

// trafficColumns returns the columns which show, by their names or by the first
// row, that a table with two ends a row holds a firewall's rules, flows or a log.
func (c edgeColumns) trafficColumns(t *table.Reader) (names []string) {
	for _, hint := range trafficHints {
		if at := slices.IndexFunc(t.Columns(), func(name string) bool { return hint.MatchString(words.Key(name)) }); at >= 0 {
			names = append(names, t.Columns()[at])
		}
	}
	if len(names) > 1 {
		return names
	}
	for i, name := range t.Columns() {
		cell, key := t.Row()[i], words.Key(name)
		_, notTime := table.ParseTime(cell)
		if i != c.from && i != c.to && (verdict.MatchString(cell) || volumeColumn.MatchString(key) || timeColumn.MatchString(key) && notTime == nil) {
			return []string{name}
		}
	}
	return nil
}
