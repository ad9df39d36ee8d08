package intake

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"credence/internal/format/alertlog"
	"credence/internal/format/samplefile"
	"credence/internal/format/table"
	"credence/internal/format/testbedfile"
	"credence/internal/report"
	"credence/internal/view"
	"credence/internal/words"
)

var errNoTable = errors.New("no table")

// recogniseTable tries the readers that ask the most of a table first. It gives errNoTable for prose, and for a log with unknown columns.
func (h head) recogniseTable(ctx context.Context) (view.Dropped, error) {
	rows, err := table.OpenWithTwins(ctx, h.name, h.reader())
	if err != nil {
		return view.Dropped{}, errNoTable
	}
	defer rows.Close()
	if marks, err := alertlog.ReadMarks(ctx, h.name, h.reader(), nil); err == nil && len(marks) > 0 && h.whole && rows.Column("from") < 0 {
		return view.Dropped{Content: view.MarkedAttacks, Detail: report.Count(len(marks), "attack")}, nil
	}
	if nodes, err := samplefile.ReadNodeTable(ctx, h.name, h.reader()); err == nil && h.whole {
		return view.Dropped{Content: view.NodeTable, Detail: report.Count(len(nodes), "node")}, nil
	}
	file := view.Dropped{Label: testbedfile.TablePreview{Columns: rows.Columns()}.LikelyLabel()}
	file.LabelVaries = file.Label != "" && varies(rows, rows.Column(file.Label))
	as := func(content view.Content, count int, noun string) view.Dropped {
		if file.Content, file.Detail = content, report.Count(count, noun); file.Label != "" {
			file.Detail += fmt.Sprintf(", with labels in %.40q", file.Label)
		}
		return file
	}
	// The reader of logs also tells a table from prose that has commas.
	holds, states := alertlog.Detect(ctx, h.reader()), h.statesOfSamples(ctx)
	binary := len(states) > 0 && !slices.ContainsFunc(states, func(of []string) bool { return !slices.Equal(of, []string{"0", "1"}) })
	if signals, long, err := testbedfile.Signals(ctx, h.name, h.text); err == nil {
		if binary {
			file.Or = view.SampleTable
		} else if holds == alertlog.Log && file.Label == "" {
			file.Or = view.UnclearLog
		}
		if file.Start = testbedfile.Start(ctx, h.name, h.text); long {
			return view.Dropped{Content: view.TimedTable, Detail: "a row for each reading", Start: file.Start, Long: true}, nil
		}
		return as(view.TimedTable, signals, "signal"), nil
	}
	switch {
	case holds == alertlog.Other:
		return file, errNoTable
	case file.Label != "":
		return as(view.LabelledRows, len(rows.Columns()), "column"), nil
	}
	// Two columns of 0 and 1 would pass for edges without a header.
	if graph, err := readGraph(ctx, h.name, "a list of edges", h.reader()); err == nil && (!binary || rows.Column("from") >= 0) {
		if !h.whole {
			graph.Detail = "a list of edges"
		}
		return graph, nil
	}
	switch {
	case holds == alertlog.Log:
		return file, errNoTable
	case len(states) > 0 && !slices.ContainsFunc(slices.Concat(states...), samplefile.IsBin):
		return as(view.SampleTable, len(states), "node"), nil
	}
	return as(view.PlainTable, len(rows.Columns()), "column"), h.faultIn(rows)
}

// varies reports whether the remaining rows hold several values in a column.
func varies(rows *table.Reader, column int) bool {
	first := ""
	for column >= 0 && rows.Next() {
		value := words.Key(strings.TrimSpace(rows.Row()[column]))
		if first = cmp.Or(first, value); value != "" && value != first {
			return true
		}
	}
	return false
}

// holdsReadings tells a historian's few columns, such as time, name and value, whose names would pass for signatures.
func (h head) holdsReadings(ctx context.Context) bool {
	const most = 4
	rows, err := table.Open(ctx, h.name, h.reader())
	if err != nil {
		return false
	}
	defer rows.Close()
	if len(rows.Columns()) > most {
		return false
	}
	_, long, _ := testbedfile.Signals(ctx, h.name, h.text)
	return long
}

// faultIn returns what is wrong with the remaining rows, unless the head may have cut one short.
func (h head) faultIn(rows *table.Reader) error {
	for h.whole && rows.Next() {
		continue
	}
	return rows.Err()
}

// statesOfSamples returns each column's states, or none if the table is not one of samples.
func (h head) statesOfSamples(ctx context.Context) (states [][]string) {
	samples, _, err := samplefile.ReadSamples(ctx, h.name, h.reader(), samplefile.Meaning{})
	for node := 0; err == nil && node < len(samples.Names()); node++ {
		states = append(states, samples.States(node))
	}
	return states
}

// workbookHead spells a workbook's first rows as CSV, so that it is unpacked only once.
func workbookHead(ctx context.Context, name string, file io.Reader) (head, error) {
	rows, err := table.OpenWithTwins(ctx, name, file)
	if err != nil {
		return head{}, err
	}
	defer rows.Close()
	var text bytes.Buffer
	out := csv.NewWriter(&text)
	_ = out.Write(rows.Columns()) // A buffer takes everything.
	spellers := make([]func(string) string, len(rows.Columns()))
	for first := true; text.Len() < headBytes && rows.Next(); first = false {
		row := slices.Clone(rows.Row())
		for i := range spellers {
			if first {
				spellers[i] = rows.DateSpeller(i)
			}
			if spellers[i] != nil {
				row[i] = spellers[i](row[i])
			}
		}
		_ = out.Write(row)
	}
	whole := text.Len() < headBytes
	out.Flush()
	return head{name, text.Bytes(), whole}, rows.Err()
}
