package alertlog

import (
	"context"
	"io"
	"strings"
	"time"

	"credence/internal/format/table"
	"credence/internal/format/textfile"
)

const maxMarks = 100_000

// Mark is a stretch of a log in which there was an attack, on some Hosts or, without any, on all.
type Mark struct {
	Start, End time.Time
	Hosts      []string
	// Scenario tells apart the marks of several logs in one table.
	Scenario string
}

// ReadMarks reads a table with the columns start, end and, if it likes, hosts and scenario.
// Times that state no zone are in the given one, or else in UTC.
func ReadMarks(ctx context.Context, name string, file io.Reader, zone *time.Location) (marks []Mark, _ error) {
	rows, err := table.Open(ctx, name, file)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, hosts := [2]int{rows.Column("start", "from", "begin"), rows.Column("end", "to", "until")}, rows.Column("hosts", "host")
	scenario := rows.Column("scenario", "network", "log")
	if columns[0] < 0 || columns[1] < 0 {
		return nil, textfile.Errorf(name, rows.Line(), "marked attacks need the columns start and end, and this has %.80q", strings.Join(rows.Columns(), ", "))
	}
	for rows.Next() {
		var times [2]time.Time
		for i, column := range columns {
			t, err := table.ParseTime(rows.Cell(column))
			if err != nil {
				return nil, rows.Errorf(rows.Line(), column, "%w", err)
			}
			if times[i] = t; zone != nil && !table.StatesZone(rows.Cell(column)) {
				times[i] = time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone)
			}
		}
		mark := Mark{Start: times[0], End: times[1], Scenario: strings.Clone(rows.Cell(scenario))}
		for host := range strings.FieldsFuncSeq(rows.Cell(hosts), func(r rune) bool { return r == ';' || r == ',' }) {
			mark.Hosts = append(mark.Hosts, ParseHost(strings.TrimSpace(host)))
		}
		switch marks = append(marks, mark); {
		case mark.End.Before(mark.Start):
			return nil, rows.Errorf(rows.Line(), columns[1], "the attack ends before it starts")
		case len(marks) > maxMarks:
			return nil, textfile.Errorf(name, rows.Line(), "the table has more than the limit of %d attacks", maxMarks)
		}
	}
	return marks, rows.Err()
}
