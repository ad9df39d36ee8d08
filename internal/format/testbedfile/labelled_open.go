package testbedfile

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"credence/internal/testbed"
)

// OpenTables reads tables under the options' Layout. Each is a recording, or one for each of its scenarios.
func OpenTables(ctx context.Context, files []BareFile, options Options) (*testbed.Dataset, error) {
	all := &testbed.Dataset{Input: testbed.Tables, Table: options.Layout}
	for _, file := range files {
		one, err := openTable(ctx, file, options)
		if err != nil && !strings.HasPrefix(err.Error(), file.Name) {
			err = fmt.Errorf("%s: %w", file.Name, err)
		}
		if err != nil {
			return nil, err
		}
		for _, scenario := range one.Scenarios {
			for slices.ContainsFunc(all.Scenarios, func(s testbed.Scenario) bool { return s.Name == scenario.Name }) {
				scenario.Name += " of " + file.Name
			}
			all.Scenarios = append(all.Scenarios, scenario)
		}
		all.Notes = append(all.Notes, source{name: file.Name}.about(one.LeftOut.Notes()...)...)
	}
	return all, nil
}

func openTable(ctx context.Context, file BareFile, options Options) (*testbed.Dataset, error) {
	info, err := os.Stat(file.Path)
	if err != nil {
		return nil, cannotRead(file.Name, err)
	}
	if !info.Mode().IsRegular() || IsDataset(ctx, file.Path) {
		return nil, fmt.Errorf("columns are named for one table, and %s is a folder, a zip, a manifest or a pipe", file.Name)
	}
	dataset, _, err := ReadTable(ctx, file.Name, info.Size(), func() (io.ReadCloser, error) { return os.Open(file.Path) }, options)
	return dataset, err
}
