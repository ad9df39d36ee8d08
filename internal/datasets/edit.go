package datasets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"credence/internal/ingest/table"
	"credence/internal/pipelines/report"
	"credence/internal/refusal"
	"credence/internal/testbed"
)

// Change edits a manifest, or returns a refusal.
type Change func(*testbed.Manifest) error

// ScenarioChange edits one scenario, or returns a refusal.
type ScenarioChange func(*testbed.ManifestScenario) error

// FileKey tells a file from the others in its scenario.
type FileKey struct {
	Path, Location string
}

var errGone = refusal.Errorf("this was renamed or removed meanwhile; reload the page")

const (
	maxNameLength = 200
	// logLocation is where an alert log goes unless the user says otherwise.
	logLocation = "alerts"
)

func summary(m testbed.Manifest) string {
	files := 0
	for _, scenario := range m.Scenarios {
		files += len(scenario.Files)
	}
	return report.Count(len(m.Scenarios), "scenario") + ", " + report.Count(files, "file")
}

func findScenario(m *testbed.Manifest, name string) int {
	return slices.IndexFunc(m.Scenarios, func(s testbed.ManifestScenario) bool { return table.Key(s.Name) == table.Key(name) })
}

// AddScenario adds an empty scenario under a free name.
func AddScenario(m *testbed.Manifest) error {
	for number := len(m.Scenarios) + 1; ; number++ {
		if name := fmt.Sprint("Scenario ", number); findScenario(m, name) < 0 {
			m.Scenarios = append(m.Scenarios, testbed.ManifestScenario{Name: name})
			return nil
		}
	}
}

// RenameScenario gives a scenario a name that no other has.
func RenameScenario(old, name string) Change {
	name = strings.TrimSpace(name)
	return func(m *testbed.Manifest) error {
		at, holder := findScenario(m, old), findScenario(m, name)
		switch {
		case at < 0:
			return errGone
		case name == "" || len([]rune(name)) > maxNameLength:
			return refusal.Errorf("a name takes 1 to %d characters", maxNameLength)
		case holder >= 0 && holder != at:
			return refusal.Errorf("another scenario is named %q", name)
		}
		m.Scenarios[at].Name = name
		return nil
	}
}

// RemoveScenario removes a scenario, if it is still there.
func RemoveScenario(name string) Change {
	return func(m *testbed.Manifest) error {
		if at := findScenario(m, name); at >= 0 {
			m.Scenarios = slices.Delete(m.Scenarios, at, at+1)
		}
		return nil
	}
}

// InScenario makes a change to the named scenario, if that leaves it valid.
func InScenario(name string, change ScenarioChange) Change {
	return func(m *testbed.Manifest) error {
		at := findScenario(m, name)
		if at < 0 {
			return errGone
		}
		if err := change(&m.Scenarios[at]); err != nil {
			return err
		}
		return validate(m.Scenarios[at])
	}
}

// validate lets a scenario lack files, as each does at first.
func validate(scenario testbed.ManifestScenario) error {
	if len(scenario.Files) == 0 {
		return nil
	}
	if err := (testbed.Manifest{Scenarios: []testbed.ManifestScenario{scenario}}).Validate(); err != nil {
		return refusal.Wrap(cmp.Or(errors.Unwrap(err), err))
	}
	return nil
}

// AddFile reads an upload to learn its kind, and returns the change that adds it.
func (s *Service) AddFile(ctx context.Context, key FileKey) (ScenarioChange, error) {
	file := testbed.ManifestFile{Path: key.Path, Location: strings.TrimSpace(key.Location)}
	preview, err := s.preview(ctx, file)
	if err != nil {
		return nil, err
	}
	if file.Kind = preview.Kind; file.Kind == testbed.KindAlerts {
		file.Location = cmp.Or(file.Location, logLocation)
	}
	return func(scenario *testbed.ManifestScenario) error {
		for _, other := range scenario.Files {
			if uploadOf(other).SHA256 == uploadOf(file).SHA256 && table.Key(other.Location) == table.Key(file.Location) {
				return refusal.Errorf("%s is already here", uploadOf(file).Name)
			}
		}
		scenario.Files = append(scenario.Files, file)
		return nil
	}, nil
}

func (k FileKey) names(file testbed.ManifestFile) bool { return k == FileKey{file.Path, file.Location} }

// SetFile returns the change that gives a file new settings, unless it cannot
// be read with them.
func (s *Service) SetFile(ctx context.Context, key FileKey, file testbed.ManifestFile) (ScenarioChange, error) {
	file.Path = key.Path
	if _, err := s.preview(ctx, file); err != nil {
		return nil, err
	}
	return func(scenario *testbed.ManifestScenario) error {
		at := slices.IndexFunc(scenario.Files, key.names)
		if at < 0 {
			return errGone
		}
		scenario.Files[at] = file
		return nil
	}, nil
}

// RemoveFile takes a file out of a scenario.
func RemoveFile(key FileKey) ScenarioChange {
	return func(scenario *testbed.ManifestScenario) error {
		scenario.Files = slices.DeleteFunc(scenario.Files, key.names)
		return nil
	}
}

func parseAttack(start, end string) (attack testbed.ManifestAttack, err error) {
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
	return func(scenario *testbed.ManifestScenario) error {
		attack, err := parseAttack(start, end)
		if err != nil {
			return err
		}
		scenario.Attacks = append(slices.DeleteFunc(scenario.Attacks, sameAs(attack)), attack)
		slices.SortStableFunc(scenario.Attacks, func(a, b testbed.ManifestAttack) int { return a.Start.Compare(b.Start) })
		return nil
	}
}

func sameAs(a testbed.ManifestAttack) func(testbed.ManifestAttack) bool {
	return func(b testbed.ManifestAttack) bool { return a.Start.Equal(b.Start) && a.End.Equal(b.End) }
}

// RemoveAttack removes an attack. Without its last one a scenario is unmarked,
// since nobody has said that it is free of attacks.
func RemoveAttack(start, end string) ScenarioChange {
	return func(scenario *testbed.ManifestScenario) error {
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
	return func(scenario *testbed.ManifestScenario) error {
		switch {
		case len(scenario.Attacks) > 0:
			return refusal.Errorf("remove the marked attacks first")
		case calm:
			scenario.Attacks = []testbed.ManifestAttack{}
		default:
			scenario.Attacks = nil
		}
		return nil
	}
}
