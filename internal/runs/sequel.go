package runs

import (
	"context"
	"io"
	"slices"

	"credence/internal/experiment"
	"credence/internal/pipelines"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/report"
)

// Sequel starts the run that a run's report offers, on one of that report's tables.
func (s *Service) Sequel(ctx context.Context, id string) (record.Run, error) {
	run, err := s.Get(ctx, id)
	if err != nil {
		return record.Run{}, err
	}
	page, err := s.Report(ctx, run, nil)
	if err != nil {
		return record.Run{}, err
	}
	at := slices.IndexFunc(page.Sections, func(section report.Section) bool { return section.Sequel != nil })
	if at < 0 {
		return record.Run{}, refusal.Conflict.Errorf("this run offers no run to follow it")
	}
	offer := page.Sections[at].Sequel
	var input experiment.Input
	err = s.Export(ctx, run, offer.Table, nil, func(table report.Export) (err error) {
		input, err = s.runner.Library.UploadWritten(ctx, offer.Table+".csv", func(w io.Writer) error { return table.WriteCSV(ctx, w) })
		return err
	})
	if err != nil {
		return record.Run{}, err
	}
	kind, _ := pipelines.Find(offer.Kind)
	spec, err := kind.New([]experiment.Setting{{Name: offer.Field, Texts: []string{input.String()}}})
	if err != nil {
		return record.Run{}, err
	}
	experiment.SetName(spec, offer.Name+": "+run.Name)
	defer s.runner.Library.Used(ctx, input)
	return s.submit(ctx, spec, record.Run{Simulated: run.Simulated})
}
