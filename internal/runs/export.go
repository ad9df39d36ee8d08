package runs

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"net/url"
	"slices"

	"credence/internal/bundle"
	"credence/internal/experiment"
	"credence/internal/pipelines"
	"credence/internal/pipelines/fusing"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/report"
	"credence/internal/tabular"
)

// TrialsTable is the id of the table with a row for each result, which every run has.
const TrialsTable = "trials"

// trialsTable has no rows, which stay in the database.
func trialsTable(run record.Run) report.Table {
	table := report.Table{ID: TrialsTable, Title: "A row for each result", Table: tabular.Table{Columns: run.Columns}}
	if kind, known := pipelines.Find(run.Kind); known {
		table.Labels = kind.Design.Labels
	}
	if run.Simulated {
		table.Title += ", on simulated data"
	}
	return table
}

// Export passes TrialsTable, or a table or an export of a run's report, to write.
func (s *Service) Export(ctx context.Context, run record.Run, id string, query url.Values, write func(report.Export) error) error {
	s.runner.Library.HoldRun(ctx, run)
	export, long, err := s.export(ctx, run, id, query)
	if long && err == nil {
		if err := s.exports.Acquire(ctx, 1); err != nil {
			return err
		}
		defer s.exports.Release(1)
		// It is found again, so that those who wait hold no report.
		export, _, err = s.export(ctx, run, id, query)
	}
	if err != nil {
		return err
	}
	return write(export)
}

// export calls a table long if writing it may hold much memory.
func (s *Service) export(ctx context.Context, run record.Run, id string, query url.Values) (_ report.Export, long bool, _ error) {
	if id == TrialsTable { // which needs no report
		export := trialsTable(run).Export()
		export.Stream = s.db.Results(run)
		return export, report.SelectionOf(query, id, run.Columns).Sorted, nil
	}
	page, err := s.Report(ctx, run, query)
	if err != nil {
		return report.Export{}, false, err
	}
	export, err := page.Export(id)
	return export, slices.ContainsFunc(page.Exports, func(e report.Export) bool { return e.ID == id }), err
}

// WriteResults writes a run's description and its rows as one JSON object.
func (s *Service) WriteResults(ctx context.Context, run record.Run, w io.Writer) error {
	description, err := json.Marshal(bundle.Describe(run))
	if err != nil {
		return err
	}
	return s.Export(ctx, run, TrialsTable, nil, func(trials report.Export) error {
		out, separator := bufio.NewWriter(w), ""
		fmt.Fprintf(out, `%s,"rows":[`, bytes.TrimSuffix(description, []byte("}")))
		for row, err := range trials.Rows(ctx) {
			if err != nil {
				return err
			}
			encoded, _ := json.Marshal(row) // cells are finite
			if _, err := fmt.Fprintf(out, "%s%s", separator, encoded); err != nil {
				return err
			}
			separator = ","
		}
		fmt.Fprintln(out, "]}")
		return out.Flush()
	})
}

// WriteBundle writes a run that has ended, with its inputs, for another server.
func (s *Service) WriteBundle(ctx context.Context, run record.Run, w io.Writer) error {
	s.runner.Library.HoldRun(ctx, run)
	if err := s.exports.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.exports.Release(1)
	return bundle.Write(ctx, s.runner, run, w)
}

// Decisions returns the name of the detector that a finished run applied, and the windows that it decided.
func (s *Service) Decisions(ctx context.Context, run record.Run) (detector string, _ iter.Seq2[fusing.Decided, error], _ error) {
	if run.Kind != fusing.Detection.Name || !run.Status.Final() {
		return "", nil, refusal.Errorf("choose a finished run that applied a detector")
	}
	spec, err := specOf(run)
	if err != nil {
		return "", nil, err
	}
	results, err := s.runner.Results(ctx, run)
	// The detector is the first of the run's inputs.
	return experiment.Inputs(spec)[0].Name, fusing.Decisions(ctx, spec, results), err
}
