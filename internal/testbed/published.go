package testbed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"credence/internal/ingest/alertlog"
	"credence/internal/ingest/capture"
)

var errNotADataset = errors.New("this is not a testbed data set: expected a folder RawFiles with tables such as " +
	"RawFiles/master/csvs/uc2_master_merged_phy_cyb_5os_30poll_encoded.csv, " +
	"and optionally Snort's alerts in RawFiles/snort and the attacker's captures in Adversary")

// snortZone is the zone of the published testbed's Snort clock.
var snortZone = time.FixedZone("UTC-5", -5*60*60)

// The patterns match paths in lower case.
var (
	scenarioPattern  = regexp.MustCompile(`uc(\d+)_[^/]*?(\d+)_?os_(\d+)[^/]*$`)
	tablePattern     = regexp.MustCompile(`^rawfiles/([^/]+)/csvs/[^/]*encoded\.(csv|tsv|txt|xlsx)(\.gz)?$`)
	snortPattern     = regexp.MustCompile(`^rawfiles/snort/[^/]+$`)
	adversaryPattern = regexp.MustCompile(`^adversary/[^/]+\.json(\.gz)?$`)
)

// published is the layout of the "Cyber-Physical Dataset for MiTM attacks in
// Power Systems" (Sahu et al.). It holds each scenario's files by its name.
type published map[string]*scenarioFiles

type scenarioFiles struct {
	// tables is keyed by location.
	tables           map[string]string
	snort, adversary string
}

// publishedFolders returns the layout's top folders among the entries, or nil
// if the data set does not start here.
func publishedFolders(entries []fs.DirEntry) []fs.DirEntry {
	isTables := func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), "RawFiles") }
	if !slices.ContainsFunc(entries, isTables) {
		return nil
	}
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		return !isTables(e) && !strings.EqualFold(e.Name(), "Adversary")
	})
}

// planPublished assigns files to scenarios. A scenario needs a table.
func planPublished(files []string) (published, error) {
	plan := published{}
	for _, file := range files {
		lower := strings.ToLower(file)
		table := tablePattern.FindStringSubmatch(lower)
		parts := scenarioPattern.FindStringSubmatch(lower)
		if parts == nil {
			if table != nil {
				return nil, fmt.Errorf("%s: the name tells no scenario; expected one like uc2_master_merged_phy_cyb_5os_30poll_encoded.csv", file)
			}
			continue
		}
		name := fmt.Sprintf("UC%s_%sOS_%s", parts[1], parts[2], parts[3])
		if plan[name] == nil {
			plan[name] = &scenarioFiles{tables: map[string]string{}}
		}
		var rival string
		switch own := plan[name]; {
		case table != nil:
			location := table[1]
			if location == "ds" {
				location = "outstation"
			}
			rival, own.tables[location] = own.tables[location], file
		case snortPattern.MatchString(lower):
			rival, own.snort = own.snort, file
		case adversaryPattern.MatchString(lower):
			rival, own.adversary = own.adversary, file
		}
		if rival != "" {
			return nil, fmt.Errorf("%s and %s play the same part in scenario %s; keep one of them", rival, file, name)
		}
	}
	maps.DeleteFunc(plan, func(_ string, own *scenarioFiles) bool { return len(own.tables) == 0 })
	if len(plan) == 0 {
		return nil, errNotADataset
	}
	return plan, nil
}

// load reads the scenarios in parallel. Of several faults it reports the one
// in the first scenario, however the work was scheduled.
func (p published) load(ctx context.Context, root fs.FS) (*Dataset, error) {
	names := slices.Sorted(maps.Keys(p))
	dataset := &Dataset{Scenarios: make([]Scenario, len(names))}
	faults := make([]error, len(names))
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, name := range names {
		if running.Err() != nil {
			break
		}
		group.Go(func() error {
			dataset.Scenarios[i].Name = name
			faults[i] = p[name].load(ctx, root, &dataset.Scenarios[i])
			return faults[i]
		})
	}
	if group.Wait() != nil {
		return nil, cmp.Or(faults...)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return dataset, nil
}

func (f *scenarioFiles) load(ctx context.Context, root fs.FS, scenario *Scenario) error {
	for _, location := range slices.Sorted(maps.Keys(f.tables)) {
		err := withFile(root, f.tables[location], func(r io.Reader) error {
			sensor, err := readEncodedTable(ctx, f.tables[location], r)
			sensor.Location = location
			scenario.Sensors = append(scenario.Sensors, sensor)
			return err
		})
		if err != nil {
			return err
		}
	}
	if err := f.loadAttack(ctx, root, scenario); err != nil {
		return err
	}
	return f.loadAlerts(ctx, root, scenario)
}

// loadAttack marks the time from the attacker's first packet to the last.
func (f *scenarioFiles) loadAttack(ctx context.Context, root fs.FS, scenario *Scenario) error {
	if f.adversary == "" {
		return nil
	}
	return withFile(root, f.adversary, func(r io.Reader) error {
		first, last, err := capture.Span(ctx, f.adversary, r)
		if err != nil {
			return err
		}
		scenario.Marked = true
		scenario.Attacks = []Interval{{Start: first.UnixNano(), End: last.UnixNano()}}
		return nil
	})
}

// loadAlerts takes the year, which Snort leaves out, from the loaded tables.
func (f *scenarioFiles) loadAlerts(ctx context.Context, root fs.FS, scenario *Scenario) error {
	if f.snort == "" {
		return nil
	}
	return withFile(root, f.snort, func(r io.Reader) error {
		start := time.Unix(0, scenario.Sensors[0].Times[0]).In(snortZone)
		alerts, err := alertlog.ReadSnortFull(ctx, f.snort, r, start)
		for _, alert := range alerts {
			scenario.Alerts = append(scenario.Alerts, Alert{Time: alert.Time, Message: alert.Message})
		}
		slices.SortStableFunc(scenario.Alerts, func(a, b Alert) int { return a.Time.Compare(b.Time) })
		return err
	})
}
