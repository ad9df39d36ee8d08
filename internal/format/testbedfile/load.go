package testbedfile

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"credence/internal/halt"
	"credence/internal/omission"
	"credence/internal/parallel"
	"credence/internal/testbed"
)

// maxParallelFiles bounds the memory of loading on a machine with many cores.
const maxParallelFiles = 4

type step func(context.Context) error

// draft is a scenario and the work that fills it, whatever the layout.
type draft struct {
	testbed.Scenario
	// readers fill one sensor each, and may run at the same time.
	readers     []step
	sensorNotes [][]string
	// files are those that the readers read.
	files []source
	// steps run in order once the sensors are read.
	steps   []step
	notes   []string
	leftOut omission.List
}

func (d *draft) addSensor(location string, read func(context.Context, []source) (testbed.Sensor, []string, error), files ...source) {
	i := len(d.Sensors)
	d.Sensors, d.sensorNotes = append(d.Sensors, testbed.Sensor{}), append(d.sensorNotes, nil)
	d.readers = append(d.readers, func(ctx context.Context) (err error) {
		d.Sensors[i], d.sensorNotes[i], err = read(ctx, files)
		d.Sensors[i].Location = location
		return err
	})
}

func (d *draft) leaveOut(what, name, why string) {
	d.leftOut.Add(omission.Of(what, name, why).In(strconv.Quote(d.Name)))
}

// span returns the time from the sensors' first row to their last, or without sensors that of the alerts.
func (d *draft) span() testbed.Interval {
	span := testbed.Interval{Start: math.MaxInt64, End: math.MinInt64}
	for _, sensor := range d.Sensors {
		span = testbed.Interval{Start: min(span.Start, sensor.Span().Start), End: max(span.End, sensor.Span().End)}
	}
	for i := 0; len(d.Sensors) == 0 && i < len(d.Alerts); i++ {
		at := d.Alerts[i].Time.UnixNano()
		span = testbed.Interval{Start: min(span.Start, at), End: max(span.End, at)}
	}
	return span
}

func (d *draft) addAlerts(ctx context.Context, file source) error {
	alerts, notes, err := file.readAlerts(ctx)
	if err != nil {
		return err
	}
	for _, alert := range alerts {
		d.Alerts = append(d.Alerts, testbed.Alert{
			Time: alert.Time.Add(time.Duration(file.Offset)), Message: alert.Message,
			Log: file.Location, Sensor: alert.Sensor, Signature: alert.Name(), Host: alert.Target(),
		})
	}
	d.notes = append(d.notes, file.about(notes...)...)
	return nil
}

func (d *draft) finish(ctx context.Context) error {
	for _, step := range d.steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	halt.SortStable(halt.On(ctx), d.Alerts, func(a, b testbed.Alert) int { return a.Time.Compare(b.Time) })
	return nil
}

// loader reads drafts and reports the progress.
type loader struct {
	Options
	// onlyLogs is set if the data set has no other kind of file.
	onlyLogs              bool
	mutex                 sync.Mutex
	read, reported, total int64
}

func (l *loader) isAuto() bool { return l.Input == "" || l.Input == testbed.Auto }

// input returns where the features of a data set come from.
func (l *loader) input(hasCaptures bool) testbed.Input {
	switch {
	case !l.isAuto():
		return l.Input
	case hasCaptures:
		return testbed.Captures
	}
	return testbed.Tables
}

// count gives a file the options, and adds it to the progress. A byte that is read twice counts once.
func (l *loader) count(file source) source {
	l.total, file.options = l.total+file.size, l.Options
	if l.Progress == nil {
		return file
	}
	const reports = 500
	var furthest int64
	file.reached = func(offset int64) {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		if offset = min(offset, file.size); offset > furthest {
			l.read, furthest = l.read+offset-furthest, offset
		}
		if l.read-l.reported > l.total/reports {
			l.reported = l.read
			l.Progress(l.read, l.total)
		}
	}
	return file
}

// load adds the drafts to the data set, and lists those without a sensor as left out.
func (l *loader) load(ctx context.Context, dataset *testbed.Dataset, drafts []*draft) (*testbed.Dataset, error) {
	if dataset.Input != testbed.Tables && dataset.Input != testbed.Captures {
		return nil, fmt.Errorf("the input %.40q is none of auto, tables and captures", dataset.Input)
	}
	if l.total > MaxBytes {
		return nil, errTooLarge
	}
	var readers, finishers []step
	for _, d := range drafts {
		if len(d.Sensors) == 0 && !l.onlyLogs {
			dataset.LeftOut.Add(omission.Of("scenario", d.Name, "no "+string(dataset.Input)))
			continue
		}
		readers, finishers = append(readers, d.readers...), append(finishers, d.finish)
	}
	if len(finishers) == 0 {
		return nil, fmt.Errorf("no scenario of the data set has %s", dataset.Input)
	}
	for _, steps := range [][]step{readers, finishers} {
		if err := inParallel(ctx, steps); err != nil {
			return nil, err
		}
	}
	for _, d := range drafts {
		if len(d.Sensors) > 0 || l.onlyLogs {
			dataset.Scenarios = append(dataset.Scenarios, d.Scenario)
			dataset.LeftOut = append(dataset.LeftOut, d.leftOut...)
			dataset.Notes = append(append(dataset.Notes, slices.Concat(d.sensorNotes...)...), d.notes...)
		}
	}
	if l.Progress != nil && l.reported < l.total {
		l.Progress(l.total, l.total)
	}
	return dataset, nil
}

// inParallel runs the steps. Of several faults it reports the one in the first
// step, however the work was scheduled.
func inParallel(ctx context.Context, steps []step) error {
	faults := make([]error, len(steps))
	var failed atomic.Pointer[int]
	err := parallel.Each(ctx, maxParallelFiles, len(steps), func() context.Context { return ctx }, func(ctx context.Context, i int) {
		if other := failed.Load(); other != nil && *other < i {
			return
		}
		if faults[i] = steps[i](ctx); faults[i] != nil {
			failed.Store(&i)
		}
	})
	return cmp.Or(err, cmp.Or(faults...))
}
