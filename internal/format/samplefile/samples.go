// Package samplefile reads the tables that a graph is learned from: samples, edges,
// an order, and the nodes' tiers and substations.
package samplefile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"credence/internal/bayes"
	"credence/internal/format/table"
	"credence/internal/format/textfile"
	"credence/internal/halt"
	"credence/internal/omission"
)

// MaxSampleBits limits rows times states, summed over the nodes, which is the
// memory that samples take.
const MaxSampleBits = 8 << 30

// previewRows is how many rows decide whether a column is a node. It exceeds
// bayes.MaxStates, so an index is known before it could overflow the states.
const previewRows = 2 * bayes.MaxStates

type tableRow struct {
	cells []string
	line  int
}

// ReadSamples reads a table with one column per node. A column that tells safe from
// compromised gets the states "0" and "1" however it does so. The notes, fit to show
// a user, tell what was left out or reinterpreted.
func ReadSamples(ctx context.Context, name string, r io.Reader, meaning Meaning) (samples *bayes.Samples, notes []string, err error) {
	defer halt.Catch(&err)
	rows, err := table.Open(ctx, name, r)
	if err != nil {
		return nil, nil, err
	}
	defer rows.Close()
	var preview []tableRow
	for len(preview) < previewRows && rows.Next() {
		preview = append(preview, tableRow{slices.Clone(rows.Row()), rows.Line()})
	}
	if err := rows.Err(); err != nil || len(preview) == 0 {
		return nil, nil, cmp.Or(err, rows.NoRows())
	}
	// Prose, or values set apart by spaces, would pass for a single node.
	if len(rows.Columns()) == 1 && slices.ContainsFunc(preview, func(row tableRow) bool { return strings.Contains(row.cells[0], " ") }) {
		return nil, nil, textfile.Errorf(name, 0, "this is not a table: no comma, semicolon, tab or pipe divides its lines into columns")
	}

	s := &sampleReader{stop: halt.On(ctx), name: name, rows: rows, meaning: meaning}
	s.leftOut.Add(omission.Omission{What: "row", Count: len(rows.Titles()), Why: "above the header"})
	err = s.chooseNodes(preview)
	for ; err == nil && len(preview) > 0; preview = preview[1:] {
		err = s.add(preview[0])
	}
	for err == nil && rows.Next() {
		err = s.add(tableRow{rows.Row(), rows.Line()})
	}
	if err = cmp.Or(err, rows.Err()); err != nil {
		return nil, nil, err
	}
	if totalsLabel.MatchString(s.lastLabel) && slices.ContainsFunc(s.states, table.IsNumber) {
		return nil, nil, textfile.Errorf(name, s.lastLine, "the last row holds totals, not a sample; remove it")
	}
	if samples, err = s.finish(); err != nil {
		return nil, nil, err
	}
	return samples, append(s.leftOut.Notes(), s.notes...), nil
}

type sampleReader struct {
	stop    halt.Signal
	name    string
	rows    *table.Reader
	meaning Meaning
	nodes   []nodeColumn
	builder *bayes.SamplesBuilder
	// states is the row being added.
	states []string
	// lastLabel is the first cell of the row last added, which is on lastLine.
	lastLabel string
	lastLine  int
	added     int
	bits      int64
	notes     []string
	leftOut   omission.List
}

func (s *sampleReader) notef(format string, args ...any) {
	s.notes = append(s.notes, fmt.Sprintf(format, args...))
}

func (s *sampleReader) chooseNodes(preview []tableRow) error {
	var names []string
	observed := 0
	for column, name := range s.rows.Columns() {
		var cells []string
		for _, row := range preview {
			if !table.IsMissing(row.cells[column]) {
				cells = append(cells, row.cells[column])
			}
		}
		role := bookkeepingRole(name, cells)
		switch {
		case role != "" && name != "":
			s.leftOut.Add(omission.Of("column", strconv.Quote(name), role+", not a node"))
		case name != "":
			names = append(names, name)
			s.nodes = append(s.nodes, nodeColumn{index: column})
			observed += min(len(cells), 1)
		case role != "":
			s.leftOut.Add(omission.Of("column", strconv.Itoa(column+1), role+", not a node"))
		case column == 0 && len(cells) > 0:
			s.leftOut.Add(omission.Of("column", "1", "no name"))
		case len(cells) > 0:
			return s.rows.Errorf(0, column, "the column has values but no name in the header")
		}
	}
	if len(names) == 0 {
		return s.errNoNodes()
	}
	if observed > bayes.MaxSampleNodes {
		return textfile.Errorf(s.name, 0, "the samples have more than the limit of %d nodes", bayes.MaxSampleNodes)
	}
	s.builder, s.states = bayes.NewSamplesBuilder(names), make([]string, len(names))
	return nil
}

func (s *sampleReader) errNoNodes() error {
	return textfile.Errorf(s.name, 0, "no column holds a node's states; expected one column per node, with values such as 0 and 1")
}

func (s *sampleReader) add(row tableRow) error {
	nodes, states := s.nodes, s.states[:len(s.nodes)]
	s.lastLabel, s.lastLine = row.cells[0], row.line
	bits := 0
	for i := range nodes {
		node := &nodes[i]
		cell := row.cells[node.index]
		switch {
		case node.full:
			if !node.measure(s.added, cell) {
				return s.errAmongMeasurements(row.line, node.index, cell)
			}
			cell, bits = "", bits+64
		case len(cell) != 1 || cell[0]-'0' > 9: // A digit is its own state.
			if cell = node.state(cell, row.line); cell != "" && cell == node.crowded {
				node.measure(s.added, row.cells[node.index])
			}
		}
		states[i] = cell
		bits += max(2, len(node.byKey))
	}
	if s.bits += int64(bits); s.bits > MaxSampleBits {
		return textfile.Errorf(s.name, row.line, "the samples take more than the limit of %d GiB in memory", MaxSampleBits>>33)
	}
	for {
		err := s.builder.Add(states)
		tooMany, ok := errors.AsType[*bayes.TooManyStatesError](err)
		if !ok {
			s.added++
			return err
		}
		column := s.rows.Column(tooMany.Column)
		i := slices.IndexFunc(nodes, func(node nodeColumn) bool { return node.index == column })
		if !nodes[i].measure(s.added, row.cells[column]) {
			return textfile.Errorf(s.name, row.line, "%w", err)
		}
		nodes[i].full, states[i] = true, ""
	}
}

func (s *sampleReader) errAmongMeasurements(line, column int, word string) error {
	return s.rows.Errorf(line, column, "%.40q stands among continuous values; correct the cell, or empty it if it was not observed", word)
}

// finish makes the choices that need the whole of a column.
func (s *sampleReader) finish() (*bayes.Samples, error) {
	samples, err := s.withQuietRows()
	if err != nil {
		return nil, err
	}
	counts := holdsCounts(s.stop, samples, s.meaning.Numbers)
	var observed []int
	var cuts []cutColumn
	renames := make([]map[string]string, len(s.nodes))
	for i, node := range s.nodes {
		name, states := samples.Names()[i], samples.States(i)
		if len(states) == 0 {
			s.leftOut.Add(omission.Of("column", strconv.Quote(name), "empty"))
			continue
		}
		observed = append(observed, i)
		kinds := sortStates(states)
		if word, ok := kinds.strayWord(samples, i); ok {
			return nil, s.rows.Errorf(node.firstLine[word], node.index,
				"%.40q stands alone among numbers or truth values; correct the cell, or empty it if it was not observed", word)
		}
		switch {
		case counts && isWhole(states) && !node.full:
		case node.full || node.crowded != "" || kinds.isContinuous(samples.Rows()):
			if len(kinds.words) > 0 {
				return nil, s.errAmongMeasurements(node.firstLine[kinds.words[0]], node.index, kinds.words[0])
			}
			cut := cutAtQuantiles(s.stop, i, node.values(samples, i), cmp.Or(s.meaning.Bins, DefaultBins))
			cuts, s.notes, s.nodes[i].measured = append(cuts, cut), append(s.notes, cut.note(name)), nil
		case len(kinds.words) > 0 && node.truthWords != nil:
			renames[i] = node.truthWords
		case len(kinds.words) > 0 && len(kinds.numbers) > 0:
			s.notef("Column %q mixes numbers with text such as %.40q; each value is a state of its own.", name, kinds.words[0])
		case len(kinds.words) == 0 && len(kinds.numbers) > 0 && len(kinds.nones) > 0:
			s.notef("Read %q in column %q as unobserved.", kinds.nones[0], name)
			renames[i] = map[string]string{}
			for _, none := range kinds.nones {
				renames[i][none] = ""
			}
		}
	}
	if len(observed) == 0 {
		return nil, s.errNoNodes()
	}
	if samples, err = renameStates(s.stop, samples, renames); err != nil {
		return nil, err
	}
	for _, cut := range cuts {
		samples = samples.WithStates(cut.column, cut.states(), cut.sets)
	}
	samples, notes, err := s.meaning.interpret(s.stop, samples.Select(observed), counts)
	if err != nil {
		return nil, textfile.Errorf(s.name, 0, "%w", err)
	}
	s.notes = append(s.notes, notes...)
	return samples, nil
}

// withQuietRows returns the samples. Where a blank is the only way to say "safe",
// the rows of nothing but blanks are samples too.
func (s *sampleReader) withQuietRows() (*bayes.Samples, error) {
	samples := s.builder.Samples()
	marks, counts := true, true
	for column := range s.nodes {
		states := samples.States(column)
		marks = marks && (len(states) == 0 || isMark(states))
		counts = counts && (len(states) == 0 || isWhole(states) && states[0] != "0")
	}
	if s.rows.BlankRows() == 0 || !marks && (!counts || !holdsCounts(s.stop, samples, s.meaning.Numbers)) {
		return samples, nil
	}
	blank := tableRow{make([]string, len(s.rows.Columns())), s.lastLine}
	for range s.rows.BlankRows() {
		s.stop.Check()
		if err := s.add(blank); err != nil {
			return nil, err
		}
	}
	return s.builder.Samples(), nil
}

// renameStates applies a map from old to new names, which may be nil, to each
// column.
func renameStates(stop halt.Signal, samples *bayes.Samples, renames []map[string]string) (*bayes.Samples, error) {
	if !slices.ContainsFunc(renames, func(m map[string]string) bool { return m != nil }) {
		return samples, nil
	}
	builder := bayes.NewSamplesBuilder(samples.Names())
	states := make([]string, len(renames))
	for row := range samples.Rows() {
		stop.Check()
		for column, rename := range renames {
			states[column] = samples.Cell(row, column)
			if renamed, ok := rename[states[column]]; ok {
				states[column] = renamed
			}
		}
		if err := builder.Add(states); err != nil {
			return nil, err
		}
	}
	return builder.Samples(), nil
}
