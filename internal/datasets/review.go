package datasets

import (
	"context"
	"slices"
	"strings"
	"time"

	"credence/internal/classify"
	"credence/internal/evaluate"
	"credence/internal/format/testbedfile"
	"credence/internal/fusion"
	"credence/internal/omission"
	"credence/internal/refusal"
	"credence/internal/report"
	"credence/internal/tabular"
	"credence/internal/view"
)

// Review reads a data set's files, and finds what stands in the way of a run.
func (s *Service) Review(ctx context.Context, id int64) (view.Dataset, error) {
	set, err := s.Get(ctx, id)
	review := view.Dataset{Item: set.Item, Manifest: set.Manifest}
	if err != nil {
		return review, err
	}
	if set.Manifest.Table != nil {
		return s.reviewTable(ctx, review)
	}
	for i, listed := range review.Manifest.Scenarios {
		scenario, err := s.readScenario(ctx, listed)
		if err != nil {
			return review, err
		}
		scenario.Number, scenario.Timeline = set.Numbers.Scenarios[i], timelineOf(scenario)
		for j, number := range set.Numbers.Files[i] {
			scenario.Files[j].Number = number
		}
		review.Scenarios = append(review.Scenarios, scenario)
	}
	coverLogs(review.Scenarios)
	for _, scenario := range review.Scenarios {
		check(&review, scenario)
	}
	switch attacked := slices.ContainsFunc(review.Scenarios, func(s view.Scenario) bool { return len(s.Attacks) > 0 }); {
	case len(review.Scenarios) == 0:
		review.Unreadable = append(review.Unreadable, "Add a scenario.")
	case len(review.Scenarios) == 1:
		review.Unjudged = append(review.Unjudged, "Add a second scenario: each is judged by classifiers trained on the others.")
	case !attacked && len(review.Unjudged) == 0:
		review.Unjudged = append(review.Unjudged, "Mark at least one attack, for the classifiers to learn from.")
	}
	if len(review.Unreadable) == 0 {
		foresee(ctx, &review)
	}
	return review, ctx.Err()
}

// foresee asks of the data set's outline what a run would ask of its rows.
func foresee(ctx context.Context, r *view.Dataset) {
	outline, err := r.Manifest.Outline(ctx, func(scenario string, i int) (string, testbedfile.FilePreview) {
		file := r.Scenarios[slices.IndexFunc(r.Scenarios, func(s view.Scenario) bool { return s.Name == scenario })].Files[i]
		return file.Name, file.Preview
	})
	if err != nil {
		r.Unreadable = append(r.Unreadable, err.Error())
		return
	}
	if r.LeftOut = outline.LeftOut; len(r.Unjudged) > 0 {
		return
	}
	settings := evaluate.DefaultSettings()
	settings.AlertSensor = true
	coverage, err := evaluate.Cover(outline, settings)
	if evaluate.LacksAttacks(err) {
		r.LeftOut.Add(omission.Omission{
			What: "classifier", Count: len(classify.Choices),
			Why: "fewer than two scenarios have an attack to learn from. An evaluation takes the baseline of normal operation in their place",
		})
		return
	} else if err != nil {
		r.Unjudged = append(r.Unjudged, "As it stands, "+err.Error()+".")
		return
	}
	unseen, _ := coverage.UnseenAttacks(fusion.DefaultSettings().Window)
	r.LeftOut = slices.Concat(coverage.LeftOut, unseen, outline.LeftOut)
}

func check(r *view.Dataset, scenario view.Scenario) {
	add := func(list *[]string, text string) { *list = append(*list, scenario.Name+": "+text) }
	if scenario.First.IsZero() {
		add(&r.Unreadable, "add a capture or a table. Alert logs alone serve if no scenario has either.")
	}
	for _, file := range scenario.Files {
		if file.Problem != "" {
			add(&r.Unreadable, file.Name+": "+file.Problem)
		}
	}
	if scenario.Attacks == nil {
		add(&r.Unjudged, "mark its attacks, or say that there was none.")
	}
	for _, attack := range scenario.Attacks {
		if scenario.Misses(attack.Start, attack.End) {
			add(&r.Unjudged, "an attack lies outside the recording; check its date and zone.")
		}
	}
}

func (s *Service) readScenario(ctx context.Context, listed testbedfile.ManifestScenario) (view.Scenario, error) {
	scenario := view.Scenario{Name: listed.Name, Attacks: listed.Attacks}
	for _, entry := range listed.Files {
		file := view.DatasetFile{ManifestFile: entry, Name: uploadOf(entry).Name}
		preview, err := s.preview(ctx, entry)
		if err := take(&file, preview, err); err != nil {
			return scenario, err
		}
		if file.Problem == "" && file.Kind != testbedfile.KindAlerts {
			cover(&scenario, file.Preview)
			if file.Location == "" {
				file.Problem = "Name the location where this was recorded."
			}
		}
		scenario.Files = append(scenario.Files, file)
	}
	for i := range scenario.Files {
		if err := s.settleClock(ctx, &scenario.Files[i], scenario); err != nil {
			return scenario, err
		}
	}
	return scenario, nil
}

// take keeps a preview, or the fault of the file as its problem.
func take(f *view.DatasetFile, preview testbedfile.FilePreview, err error) error {
	if reason, ok := refusal.Reason(err); ok {
		f.Problem = strings.TrimPrefix(reason, f.Name+": ")
		return nil
	}
	f.Preview = preview
	return err
}

func (s *Service) settleClock(ctx context.Context, file *view.DatasetFile, scenario view.Scenario) error {
	switch {
	case !file.Preview.NeedsYear && !file.Preview.NeedsZone:
		return nil
	case scenario.First.IsZero():
		file.Problem = "Its times lack a year or zone. State them, or add a capture to infer them from."
		return nil
	}
	preview, err := s.previewWithin(ctx, file.ManifestFile, scenario.First, scenario.Last)
	return take(file, preview, err)
}

// coverLogs takes the alerts for the recordings, in a data set that has no other files.
func coverLogs(scenarios []view.Scenario) {
	isOther := func(f view.DatasetFile) bool { return f.Kind != testbedfile.KindAlerts }
	if slices.ContainsFunc(scenarios, func(s view.Scenario) bool { return slices.ContainsFunc(s.Files, isOther) }) {
		return
	}
	for i, scenario := range scenarios {
		for _, file := range scenario.Files {
			if !file.Preview.First.IsZero() {
				cover(&scenarios[i], file.Preview)
			}
		}
	}
}

func cover(s *view.Scenario, preview testbedfile.FilePreview) {
	if s.First.IsZero() || preview.First.Before(s.First) {
		s.First = preview.First
	}
	if preview.Last.After(s.Last) {
		s.Last = preview.Last
	}
}

// timelineOf draws each file's activity, and shades the attacks. Each file is
// scaled to its own peak, or a busy capture would flatten a log.
func timelineOf(s view.Scenario) report.Chart {
	chart := report.Chart{
		Title: "Timeline of " + s.Name, Short: true,
		X: report.Axis{Label: "UTC, with clock offsets applied", Scale: report.Time},
		Y: report.Axis{Label: "activity, % of the file's peak", Domain: []float64{0, 100}},
	}
	at := func(t time.Time) tabular.Cell { return tabular.Number(t.UnixMilli()) }
	attacks := report.Series{Name: "attack", Mark: report.Spans, Colour: report.Danger}
	for _, attack := range s.Attacks {
		attacks.Points = append(attacks.Points, report.Point{X: at(attack.Start), End: at(attack.End)})
	}
	chart.Series = []report.Series{attacks}
	for i, file := range s.Files {
		preview := file.Preview
		if len(preview.Activity) == 0 {
			continue
		}
		series := report.Series{Name: file.Location, Mark: report.Steps, Colour: report.Colour(i)}
		if series.Name == "" || slices.ContainsFunc(chart.Series, func(other report.Series) bool { return other.Name == series.Name }) {
			series.Name = file.Name
		}
		peak, bin := max(1, slices.Max(preview.Activity)), preview.Last.Sub(preview.First)/time.Duration(len(preview.Activity))
		for j, rows := range preview.Activity {
			start := preview.First.Add(time.Duration(j) * bin)
			series.Points = append(series.Points, report.Point{X: at(start), End: at(start.Add(bin)), Y: tabular.Number(100 * rows / peak), Note: file.Count(rows)})
		}
		chart.Series = append(chart.Series, series)
	}
	return chart
}
