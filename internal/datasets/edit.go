package datasets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"credence/internal/format/table"
	"credence/internal/format/testbedfile"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/report"
	"credence/internal/stale"
	"credence/internal/view"
	"credence/internal/words"
)

// Change edits a set's manifest, or returns a refusal.
type Change func(*Set) error

// ScenarioChange edits one scenario, or returns a refusal.
type ScenarioChange func(*testbedfile.ManifestScenario) error

var errGone = refusal.Errorf("someone has removed this meanwhile; reload the page")

func summary(m testbedfile.Manifest) string {
	if m.Table != nil {
		return "One labelled table"
	}
	return report.Count(len(m.Scenarios), "scenario") + ", " + report.Count(len(m.Files()), "file")
}

func findScenario(m *testbedfile.Manifest, name string) int {
	return slices.IndexFunc(m.Scenarios, func(s testbedfile.ManifestScenario) bool { return words.Key(s.Name) == words.Key(name) })
}

// AddScenario adds an empty scenario under a free name.
func AddScenario(set *Set) error {
	m := &set.Manifest
	if m.Table != nil {
		return refusal.Errorf("the scenarios of a labelled table come from its columns")
	}
	for number := len(m.Scenarios) + 1; ; number++ {
		if name := fmt.Sprint("Scenario ", number); findScenario(m, name) < 0 {
			m.Scenarios = append(m.Scenarios, testbedfile.ManifestScenario{Name: name})
			return nil
		}
	}
}

// RenameScenario gives a scenario a name that no other has.
func RenameScenario(number int, edit stale.Edit[stale.Name]) Change {
	return func(set *Set) error {
		at := slices.Index(set.Numbers.Scenarios, number)
		if at < 0 {
			return errGone
		}
		merged, err := edit.Merge(stale.Name{Name: set.Manifest.Scenarios[at].Name})
		name := strings.TrimSpace(merged.Name)
		switch holder := findScenario(&set.Manifest, name); {
		case err != nil:
			return err
		case name == "" || len([]rune(name)) > record.MaxNameLength:
			return refusal.Errorf("a name takes 1 to %d characters", record.MaxNameLength)
		case holder >= 0 && holder != at:
			return refusal.Errorf("another scenario is named %q", name)
		}
		set.Manifest.Scenarios[at].Name = name
		return nil
	}
}

// RemoveScenario removes a scenario, if it is still there and holds what was shown.
func RemoveScenario(number int, emptying stale.Edit[view.Contents]) Change {
	return func(set *Set) error {
		at := slices.Index(set.Numbers.Scenarios, number)
		if at < 0 {
			return nil
		}
		scenario := set.Manifest.Scenarios[at]
		if _, err := emptying.Merge(view.ContentsOf(len(scenario.Files), len(scenario.Attacks))); err != nil {
			return err
		}
		set.Manifest.Scenarios = slices.Delete(set.Manifest.Scenarios, at, at+1)
		return nil
	}
}

// InScenario makes a change to the scenario with a number, if that leaves it valid.
func InScenario(number int, change ScenarioChange) Change {
	return func(set *Set) error {
		at := slices.Index(set.Numbers.Scenarios, number)
		if at < 0 {
			return errGone
		}
		if err := change(&set.Manifest.Scenarios[at]); err != nil {
			return err
		}
		return validate(set.Manifest.Scenarios[at])
	}
}

// validate lets a scenario lack files, as each does at first.
func validate(scenario testbedfile.ManifestScenario) error {
	if len(scenario.Files) == 0 {
		return nil
	}
	if err := (testbedfile.Manifest{Scenarios: []testbedfile.ManifestScenario{scenario}}).Validate(); err != nil {
		return refusal.Wrap(cmp.Or(errors.Unwrap(err), err))
	}
	return nil
}

func parseAttack(start, end string) (attack testbedfile.ManifestAttack, err error) {
	parse := func(label, text string) (time.Time, error) {
		if text = strings.TrimSpace(text); !strings.Contains(text, ":") && !table.IsNumber(text) {
			return time.Time{}, refusal.Errorf("the %s needs a date and a time of day, such as 2024-03-05 14:30:00", label)
		}
		t, err := table.ParseTime(text)
		if err != nil {
			return t, refusal.Errorf("the %s: %w", label, err)
		}
		return t, nil
	}
	if attack.Start, err = parse("start", start); err != nil {
		return attack, err
	}
	if attack.End, err = parse("end", end); err == nil && attack.End.Before(attack.Start) {
		err = refusal.Errorf("the end lies before the start")
	}
	return attack, err
}

// MarkAttack adds an attack between two typed times.
func MarkAttack(start, end string) ScenarioChange {
	return func(scenario *testbedfile.ManifestScenario) error {
		attack, err := parseAttack(start, end)
		if err != nil {
			return err
		}
		scenario.Attacks = append(slices.DeleteFunc(scenario.Attacks, sameAs(attack)), attack)
		slices.SortStableFunc(scenario.Attacks, func(a, b testbedfile.ManifestAttack) int { return a.Start.Compare(b.Start) })
		return nil
	}
}

func sameAs(a testbedfile.ManifestAttack) func(testbedfile.ManifestAttack) bool {
	return func(b testbedfile.ManifestAttack) bool { return a.Start.Equal(b.Start) && a.End.Equal(b.End) }
}

// RemoveAttack removes an attack. Without its last one a scenario is unmarked,
// since nobody has said that it is free of attacks.
func RemoveAttack(start, end string) ScenarioChange {
	return func(scenario *testbedfile.ManifestScenario) error {
		attack, err := parseAttack(start, end)
		if err != nil {
			return err
		}
		if scenario.Attacks = slices.DeleteFunc(scenario.Attacks, sameAs(attack)); len(scenario.Attacks) == 0 {
			scenario.Attacks = nil
		}
		return nil
	}
}

// DeclareCalm says that a scenario holds no attack, or takes that back.
func DeclareCalm(calm bool) ScenarioChange {
	return func(scenario *testbedfile.ManifestScenario) error {
		switch {
		case len(scenario.Attacks) > 0:
			return refusal.Errorf("remove the marked attacks first")
		case calm:
			scenario.Attacks = []testbedfile.ManifestAttack{}
		default:
			scenario.Attacks = nil
		}
		return nil
	}
}

func fill(f view.FileForm, file *testbedfile.ManifestFile) {
	file.Location, file.Kind, file.Offset, file.Year, file.Zone = f.Location, f.Kind, f.Offset, f.Year, f.Zone
	file.Physical, file.Ignore = nil, nil
	for _, column := range slices.Sorted(maps.Keys(f.Columns)) {
		switch f.Columns[column] {
		case view.Physical:
			file.Physical = append(file.Physical, column)
		case view.Ignored:
			file.Ignore = append(file.Ignore, column)
		}
	}
}

// onFile makes a change to the scenario that holds the file with a number, given the file's place in it.
func onFile(number int, change func(scenario *testbedfile.ManifestScenario, at int) error) Change {
	return func(set *Set) error {
		for i, files := range set.Numbers.Files {
			if at := slices.Index(files, number); at >= 0 {
				return InScenario(set.Numbers.Scenarios[i], func(scenario *testbedfile.ManifestScenario) error { return change(scenario, at) })(set)
			}
		}
		return errGone
	}
}

// SetFile changes a file's settings, unless it cannot be read with them.
func (s *Service) SetFile(ctx context.Context, id int64, number int, edit stale.Edit[view.FileForm]) error {
	change := onFile(number, func(scenario *testbedfile.ManifestScenario, at int) error {
		merged, err := edit.Merge(view.FileFormOf(scenario.Files[at]))
		if err != nil {
			return err
		}
		fill(merged, &scenario.Files[at])
		_, err = s.preview(ctx, scenario.Files[at])
		return err
	})
	// A rehearsal reads the file, so that other edits need not wait for that.
	set, err := s.Get(ctx, id)
	if err == nil {
		err = change(&set)
	}
	if err != nil {
		return err
	}
	return s.Edit(ctx, id, change)
}

// RemoveFile takes a file out of its scenario.
func RemoveFile(number int) Change {
	return onFile(number, func(scenario *testbedfile.ManifestScenario, at int) error {
		scenario.Files = slices.Delete(scenario.Files, at, at+1)
		return nil
	})
}
