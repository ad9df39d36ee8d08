package datasets

import (
	"context"
	"maps"
	"slices"

	"credence/internal/format/testbedfile"
	"credence/internal/stale"
	"credence/internal/view"
)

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
