package runs

import (
	"context"
	"net/url"

	"golang.org/x/sync/semaphore"

	"credence/internal/experiment"
	"credence/internal/person"
	"credence/internal/pipelines"
	"credence/internal/record"
	"credence/internal/report"
	"credence/internal/tabular"
	"credence/internal/view"
)

// These bound the memory that readers take, however many they are.
const (
	// maxCachedCells is 512 MiB, at 32 bytes a cell.
	maxCachedCells = 16 << 20
	// Long exports have turns of their own, since they last as long as their readers take.
	reportsAtOnce, exportsAtOnce = 2, 4
	// maxShortCells is the size of a table that is sent without such a turn.
	maxShortCells = 1 << 16
)

// inTurn waits for a turn, and then works. The work must not wait for another.
func inTurn[T any](ctx context.Context, turns *semaphore.Weighted, work func() (T, error)) (none T, _ error) {
	if err := turns.Acquire(ctx, 1); err != nil {
		return none, err
	}
	defer turns.Release(1)
	return work()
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

func cellsOf(table tabular.Table) int { return len(table.Rows) * len(table.Columns) }

func (s *Service) results(ctx context.Context, run record.Run) (experiment.Results, error) {
	return s.cached.Get(ctx, revisionOf(run), func(ctx context.Context) (experiment.Results, error) { return s.runner.Results(ctx, run) })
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
	results, err := s.results(ctx, run)
	if err != nil {
		return page, err
	}
	results.Preview = s.runner.Preview(run)
	page = view.RunReport{
		Run: run, KindTitle: spec.Kind().Title, Shelf: spec.Kind().Shelf,
		Trials: trialsTable(run, results), Inputs: experiment.Inputs(spec), SpecJSON: experiment.Indent(run.Spec),
	}
	page.Report, err = spec.Report(ctx, results, query)
	return page, err
}

// Page returns all that a run's page shows. The reader of a link is told of no machine and no other run.
func (s *Service) Page(ctx context.Context, run record.Run, query url.Values) (view.RunReport, error) {
	return inTurn(ctx, s.reports, func() (view.RunReport, error) {
		page, err := s.report(ctx, run, query)
		for _, row := range page.Trials.Rows {
			if page.FirstError = row[len(row)-1].String(); page.FirstError != "" {
				break
			}
		}
		if health := s.runner.Health(); !run.Status.Final() {
			page.Stalled, page.NoWorker = health.Stalled, health.NoWorker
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
