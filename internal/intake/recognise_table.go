package intake

import (
	"bytes"
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"slices"

	"credence/internal/format/alertlog"
	"credence/internal/format/samplefile"
	"credence/internal/format/table"
	"credence/internal/format/testbedfile"
	"credence/internal/report"
	"credence/internal/view"
)

// recogniseTable tries the readers that ask the most of a table first.
func (h head) recogniseTable(ctx context.Context) (_ view.Dropped, found bool) {
	rows, err := table.OpenWithTwins(ctx, h.name, h.reader())
	if err != nil {
		return view.Dropped{}, false
	}
	defer rows.Close()
	label := testbedfile.TablePreview{Columns: rows.Columns()}.LikelyLabel()
	labelled := func(content view.Content, detail string) (view.Dropped, bool) {
		if label != "" {
			detail += fmt.Sprintf(", with labels in %.40q", label)
		}
		return view.Dropped{Content: content, Detail: detail, Label: label}, true
	}
	if marks, err := alertlog.ReadMarks(ctx, h.name, h.reader(), nil); err == nil && len(marks) > 0 && h.whole && rows.Column("from") < 0 {
		return view.Dropped{Content: view.MarkedAttacks, Detail: report.Count(len(marks), "attack")}, true
	}
	if nodes, err := samplefile.ReadNodeTable(ctx, h.name, h.reader()); err == nil && h.whole {
		return view.Dropped{Content: view.NodeTable, Detail: report.Count(len(nodes), "node")}, true
	}
	if signals, err := testbedfile.Signals(ctx, h.name, h.text); err == nil {
		return labelled(view.TimedTable, report.Count(signals, "signal"))
	}
	columns := report.Count(len(rows.Columns()), "column")
	// The reader of logs also tells a table from prose that has commas.
	holds := alertlog.Detect(ctx, h.reader())
	switch {
	case holds == alertlog.Other:
		return view.Dropped{}, false
	case label != "":
		return labelled(view.LabelledRows, columns)
	}
	// Two columns of 0 and 1 would pass for edges without a header.
	states := h.statesOfSamples(ctx)
	binary := len(states) > 0 && !slices.ContainsFunc(states, func(of []string) bool { return !slices.Equal(of, []string{"0", "1"}) })
	if graph, err := readGraph(ctx, h.name, "a list of edges", h.reader()); err == nil && (!binary || rows.Column("from") >= 0) {
		if !h.whole {
			graph.Detail = "a list of edges"
		}
		return graph, true
	}
	if holds == alertlog.Log {
		return view.Dropped{}, false
	}
	if len(states) > 0 && !slices.ContainsFunc(slices.Concat(states...), samplefile.IsBin) {
		return labelled(view.SampleTable, report.Count(len(states), "node"))
	}
	return labelled(view.PlainTable, columns)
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
