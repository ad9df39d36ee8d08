package runs

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"credence/internal/experiment"
	"credence/internal/person"
	"credence/internal/pipelines"
	"credence/internal/record"
	"credence/internal/report"
	"credence/internal/tabular"
	"credence/internal/view"
)

// These bound the memory that readers take, however many they are. Long exports
// have turns of their own, since they last as long as their readers take.
const reportsAtOnce, exportsAtOnce = 2, 4

// inTurn waits for a turn, and then works. The work must not wait for another.
func inTurn[T any](ctx context.Context, turns *semaphore.Weighted, work func() (T, error)) (none T, _ error) {
	if err := turns.Acquire(ctx, 1); err != nil {
		return none, err
	}
	defer turns.Release(1)
	made, err := work()
	return made, cmp.Or(err, ctx.Err()) // Work whose reader left may be cut short.
}

// revision changes whenever a run's results do.
type revision struct {
	id           string
	done, failed int
	status       record.Status
	finished     int64
}

func revisionOf(run record.Run) revision {
	return revision{run.PublicID, run.Done, run.Failed, run.Status, run.Finished.UnixMilli()}
}

// Report returns a run's report so far, as the query selects.
func (s *Service) Report(ctx context.Context, run record.Run, query url.Values) (report.Page, error) {
	page, err := inTurn(ctx, s.reports, func() (view.RunReport, error) { return s.report(ctx, run, query) })
	return page.Report, err
}

func (s *Service) report(ctx context.Context, run record.Run, query url.Values) (page view.RunReport, err error) {
	spec, err := pipelines.Restore(run.Spec)
	if err != nil {
		return page, err
	}
	results, err := s.runner.Results(ctx, run)
	if err != nil {
		return page, err
	}
	results.Preview = s.runner.Preview(run)
	page = view.RunReport{
		Run: run, KindTitle: spec.Kind().Title, Shelf: spec.Kind().Shelf, Inputs: experiment.Inputs(spec), SpecJSON: experiment.Indent(run.Spec),
		Provenance: provenanceOf(run, spec),
	}
	if page.Report, err = spec.Report(ctx, results, query); err != nil || page.Shelf == "" || page.Report.Answer == "" || !person.Has(ctx, person.Viewer) {
		return page, err
	}
	// The name may have been taken, and a spec that uses it would then get the older item.
	if page.Made, err = s.runner.Made(ctx, run, page.Shelf, spec.Name()); page.Made.Name != "" {
		page.Report.Support = append([]string{fmt.Sprintf("It is kept as “%s”, which a spec names as library:%[1]s.", page.Made.Name)}, page.Report.Support...)
	}
	return page, err
}

// Page returns all that a run's page shows. The reader of a link is told of no machine and no other run.
func (s *Service) Page(ctx context.Context, run record.Run, query url.Values) (view.RunReport, error) {
	return inTurn(ctx, s.reports, func() (view.RunReport, error) {
		var trials report.Excerpt
		var selecting errgroup.Group
		selecting.Go(func() (err error) {
			trials, err = s.selectTrials(ctx, run, query)
			return err
		})
		page, err := s.report(ctx, run, query)
		err = cmp.Or(err, selecting.Wait())
		page.Trials, page.TrialsShown = trialsTable(run), trials
		if failures := trials.Whole.Named(experiment.ErrorColumn); failures.Filled {
			first := slices.IndexFunc(trials.Whole.Rows, func(row tabular.Row) bool { return !failures.At(row).IsEmpty() })
			page.FirstError = failures.At(trials.Whole.Rows[first]).String()
		}
		if health := s.runner.Health(); !run.Status.Final() {
			page.Stalled, page.NoWorker, page.Lacking = health.Stalled, health.NoWorker, health.Lacking[run.ID]
		}
		if err != nil || !person.Has(ctx, person.Viewer) {
			return page, err
		}
		if page.Machines, err = s.db.Machines(ctx, run.ID); err == nil {
			page.Agreement, err = s.agreement(ctx, run)
		}
		return page, err
	})
}

// selectTrials has the database filter, sort, count and page the trials.
func (s *Service) selectTrials(ctx context.Context, run record.Run, query url.Values) (report.Excerpt, error) {
	results, err := s.runner.Results(ctx, run)
	shown, selection := report.Excerpt{Whole: results.Frame, Count: len(results.Rows)}, report.SelectionOf(query, TrialsTable, run.Columns)
	if err == nil && len(selection.Filters) > 0 {
		shown.Count, err = s.db.CountResults(ctx, run, selection.Filters)
	}
	if err != nil {
		return shown, err
	}
	shown.First = report.FirstRow(query, TrialsTable, shown.Count)
	shown.Rows, err = s.db.SelectResults(ctx, run, selection, shown.First, min(report.RowsPerPage, shown.Count-shown.First))
	return shown, err
}
