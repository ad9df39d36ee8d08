package testbedfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"credence/internal/format/alertlog"
	"credence/internal/testbed"
)

// load reads a valid manifest. Without a root it reads nothing but uploads.
func (m Manifest) load(ctx context.Context, root fs.FS, options Options) (*testbed.Dataset, error) {
	l := &loader{Options: options}
	if m.Table != nil {
		file, err := l.find(ctx, root, m.Files()[0])
		if err != nil {
			return nil, err
		}
		options.Roles = m.Table.Roles
		dataset, _, err := ReadTable(ctx, file.name, file.size, file.open, options)
		return dataset, err
	}
	return m.assemble(ctx, l, func(scenario ManifestScenario, i int) (source, error) { return l.find(ctx, root, scenario.Files[i]) })
}

// assemble makes the data set from the sources that find gives for the scenarios' files.
func (m Manifest) assemble(ctx context.Context, l *loader, find func(scenario ManifestScenario, file int) (source, error)) (*testbed.Dataset, error) {
	scenarios := slices.SortedFunc(slices.Values(m.Scenarios), func(a, b ManifestScenario) int { return compareNames(a.Name, b.Name) })
	files := make([][]source, len(scenarios))
	known, hasCaptures := locations{}, false
	l.onlyLogs = true
	for i, scenario := range scenarios {
		for k := range scenario.Files {
			file, err := find(scenario, k)
			if err == nil {
				err = known.add(file)
			}
			if err != nil {
				return nil, fmt.Errorf("scenario %.60q: %w", scenario.Name, err)
			}
			files[i], hasCaptures = append(files[i], file), hasCaptures || file.Kind == KindCapture
			l.onlyLogs = l.onlyLogs && file.Kind == KindAlerts
		}
	}
	dataset := &testbed.Dataset{Input: l.input(hasCaptures)}
	drafts := make([]*draft, len(scenarios))
	for i, scenario := range scenarios {
		drafts[i] = l.draft(scenario, files[i], known, dataset.Input)
	}
	if _, err := l.load(ctx, dataset, drafts); err != nil {
		return nil, err
	}
	shareDomains(dataset.Scenarios)
	return dataset, nil
}

// find returns the file that an entry names, with its kind decided.
func (l *loader) find(ctx context.Context, root fs.FS, entry ManifestFile) (file source, err error) {
	switch upload := uploadPattern.FindStringSubmatch(entry.Path); {
	case upload != nil:
		file, err = l.findUpload(ctx, upload[1], upload[2])
	case root == nil:
		err = fmt.Errorf("%.200s is not an upload; send the manifest in a zip with its files, or upload them and name each as sha256:HASH/NAME", entry.Path)
	default:
		file, err = confinedSource(root, entry.localPath())
	}
	if err != nil {
		return source{}, err
	}
	file.ManifestFile, file.options = entry, l.Options
	return file, file.decideKind(ctx)
}

func (l *loader) findUpload(ctx context.Context, hash, name string) (source, error) {
	if l.Locate == nil {
		return source{}, fmt.Errorf("%.200s is an upload, which only the server that holds it can read", name)
	}
	path, err := l.Locate(ctx, hash)
	if err != nil {
		return source{}, cannotRead(name, err)
	}
	info, err := os.Stat(path)
	if err != nil {
		return source{}, cannotRead(name, err)
	}
	return source{name: name, size: info.Size(), open: func() (io.ReadCloser, error) { return os.Open(path) }}, nil
}

// locations holds what all scenarios have at each location, by its nameKey.
type locations map[string]*location

type location struct {
	name  string
	kinds map[Kind]bool
}

func locationOf(file source) string {
	return cmp.Or(strings.TrimSpace(file.Location), string(file.Kind))
}

func (known locations) add(file source) error {
	if nameKey(file.Location) == "" && (file.Kind == KindCapture || file.Kind == KindFeatures) {
		return fmt.Errorf("%s has no location, such as master", file.name)
	}
	key := nameKey(locationOf(file))
	if known[key] == nil {
		known[key] = &location{name: locationOf(file), kinds: map[Kind]bool{}}
	}
	known[key].kinds[file.Kind] = true
	return nil
}

// sensorName tells scores and alerts from the other files at their location.
func (at *location) sensorName(kind Kind) string {
	if (kind == KindScores || kind == KindAlerts) && len(at.kinds) > 1 {
		return at.name + " " + string(kind)
	}
	return at.name
}

// draft plans a scenario of a data set whose features come from input.
func (l *loader) draft(scenario ManifestScenario, files []source, known locations, input testbed.Input) *draft {
	d := &draft{Scenario: testbed.Scenario{Name: scenario.Name, Marked: scenario.Attacks != nil}}
	for _, attack := range scenario.Attacks {
		d.Attacks = append(d.Attacks, testbed.Interval{Start: attack.Start.UnixNano(), End: attack.End.UnixNano()})
	}
	slices.SortFunc(d.Attacks, func(a, b testbed.Interval) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End))
	})

	hasCaptures := slices.ContainsFunc(files, func(file source) bool { return file.Kind == KindCapture })
	sensors := map[string][]source{}
	var logs []source
	for _, file := range files {
		at := known[nameKey(locationOf(file))]
		file.Location = at.sensorName(file.Kind)
		// A historian's table may stand beside the captures of other locations.
		beside := l.isAuto() && hasCaptures && !at.kinds[KindCapture]
		switch {
		case file.Kind == KindAlerts:
			logs = append(logs, file)
		case file.Kind == KindCapture && input == testbed.Tables, file.Kind == KindFeatures && input == testbed.Captures && !beside:
			d.leaveOut("file", file.name, "the input is "+string(input))
		default:
			if others := sensors[file.Location]; len(others) > 0 && others[0].Kind != file.Kind {
				file.Location += " " + string(file.Kind)
			}
			file.span = &testbed.Interval{}
			sensors[file.Location], d.files = append(sensors[file.Location], l.count(file)), append(d.files, file)
		}
	}
	if len(sensors) == 0 && !l.onlyLogs {
		return d
	}
	for _, name := range slices.SortedFunc(maps.Keys(sensors), compareNames) {
		d.addSensor(name, readSensor, sensors[name]...)
	}
	for _, log := range logs {
		log = l.count(log)
		d.steps = append(d.steps, func(ctx context.Context) error { return d.addLog(ctx, log) })
	}
	d.steps = append(d.steps, d.noteDoubts, d.checkLogs)
	return d
}

// maxLogDays bounds the rows of a scenario that has only logs, as its silence is scored too.
const maxLogDays = 366

// checkLogs refuses logs that are to stand for a recording, and cannot.
func (d *draft) checkLogs(context.Context) error {
	switch span := d.span(); {
	case len(d.Sensors) > 0:
	case len(d.Alerts) == 0:
		return fmt.Errorf("scenario %.60q: its logs are empty, and it has no capture or table to say when it took place", d.Name)
	case time.Unix(0, span.End).Sub(time.Unix(0, span.Start)) > maxLogDays*24*time.Hour:
		return fmt.Errorf("scenario %.60q: its alerts run from %s to %s, which is over %d days; check their times, or split it",
			d.Name, formatTime(span.Start), formatTime(span.End), maxLogDays)
	}
	return nil
}

// readSensor reads a location's files, which are of one kind.
func readSensor(ctx context.Context, files []source) (testbed.Sensor, []string, error) {
	switch {
	case files[0].sketch != nil:
		return sketchedSensor(files), nil, nil
	case files[0].Kind == KindCapture:
		return readCaptures(ctx, files)
	}
	return readTables(ctx, files)
}

// addLog reads an alert log, and infers from the sensors what its times lack.
func (d *draft) addLog(ctx context.Context, file source) error {
	if file.sketch != nil {
		d.addSketchedLog(file)
		return nil
	}
	err := d.addAlerts(ctx, file)
	if _, undated := errors.AsType[*alertlog.ClockError](err); !undated || len(d.Sensors) == 0 {
		return err
	}
	var inferred string
	err = file.read(ctx, func(r io.Reader) error {
		span := d.span()
		inferred, err = file.InferClock(ctx, file.name, r, time.Unix(0, span.Start), time.Unix(0, span.End))
		return err
	})
	if err != nil {
		return err
	}
	d.notes = append(d.notes, file.about(fmt.Sprintf("inferred %s from the recording of %s", inferred, d.Name))...)
	return d.addAlerts(ctx, file)
}

// InferClock fills in the year and the zone that put the file's alert log inside
// a recording from first to last, and says in words what it filled in.
func (f *ManifestFile) InferClock(ctx context.Context, name string, log io.Reader, first, last time.Time) (inferred string, err error) {
	offset := time.Duration(f.Offset)
	clock, err := alertlog.InferClock(ctx, name, log, f.clock(), first.Add(-offset), last.Add(-offset))
	if err != nil {
		return "", err
	}
	var parts []string
	if clock.Year != f.Year {
		f.Year, parts = clock.Year, append(parts, fmt.Sprint("the year ", clock.Year))
	}
	if f.Zone == "" && clock.Zone != nil {
		f.Zone, parts = clock.Zone.String(), append(parts, fmt.Sprint("the zone ", clock.Zone))
	}
	return strings.Join(parts, " and "), nil
}

// shareDomains makes a feature physical in every scenario if it is so in one.
func shareDomains(scenarios []testbed.Scenario) {
	sharing := map[[2]string][]*testbed.Feature{}
	for _, scenario := range scenarios {
		for _, sensor := range scenario.Sensors {
			for i, feature := range sensor.Features {
				key := [2]string{sensor.Location, feature.Name}
				sharing[key] = append(sharing[key], &sensor.Features[i])
			}
		}
	}
	for _, group := range sharing {
		if slices.ContainsFunc(group, func(f *testbed.Feature) bool { return f.Domain == testbed.Physical }) {
			for _, feature := range group {
				feature.Domain = testbed.Physical
			}
		}
	}
}
