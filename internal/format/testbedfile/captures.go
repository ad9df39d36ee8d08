package testbedfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"time"

	"credence/internal/format/capture"
	"credence/internal/lists"
	"credence/internal/omission"
	"credence/internal/testbed"
	"credence/internal/testbed/features"
	"credence/internal/traffic"
)

// maxOverlapping limits the captures of one location that cover the same moment.
const maxOverlapping = 32

var errEnough = errors.New("no more events are needed")

// captureFile is a capture, and how its latest reading ended.
type captureFile struct {
	source
	// all is set to read the packets of other protocols too.
	all     bool
	first   int64
	summary capture.Summary
	err     error
}

// events streams the capture on the scenario's clock.
func (c *captureFile) events(ctx context.Context) iter.Seq[*traffic.Message] {
	return func(yield func(*traffic.Message) bool) {
		c.err = c.read(ctx, func(r io.Reader) (err error) {
			var shifted traffic.Message
			read := capture.Read
			if c.all {
				read = capture.ReadAll
			}
			c.summary, err = read(ctx, c.name, r, func(event *traffic.Message) error {
				shifted = *event
				shifted.Time += int64(c.Offset)
				if !yield(&shifted) {
					return errEnough
				}
				return nil
			})
			return err
		})
	}
}

// fault returns the error that ended the reading, unless the capture merely had
// no message, as one of a rotating series may.
func (c *captureFile) fault() error {
	if errors.Is(c.err, errEnough) || errors.Is(c.err, capture.ErrNoMessages) {
		return nil
	}
	return c.err
}

func capturesOf(files []source, all bool) []*captureFile {
	return lists.Map(files, func(file source) *captureFile { return &captureFile{source: file, all: all} })
}

// trafficOf returns a testbed.Sensor's Traffic.
func trafficOf(files []source) func(context.Context, func(*traffic.Message)) error {
	files = lists.Map(files, func(file source) source { file.reached = nil; return file })
	return func(ctx context.Context, visit func(*traffic.Message)) error {
		return mergeCaptures(ctx, capturesOf(files, true), visit)
	}
}

// readAnyTraffic returns a sensor without features, which has a row in each second with traffic.
func readAnyTraffic(ctx context.Context, files []source) (sensor testbed.Sensor, notes []string, _ error) {
	captures := capturesOf(files, true)
	err := mergeCaptures(ctx, captures, func(event *traffic.Message) {
		if rows := len(sensor.Times); rows == 0 || event.Time-sensor.Times[rows-1] >= int64(time.Second) {
			sensor.Times = append(sensor.Times, event.Time)
		}
	})
	if err == nil && sensor.Times == nil {
		err = fmt.Errorf("%s: the capture holds no IP packet", files[0].name)
	}
	for _, c := range captures {
		notes = append(notes, c.about(c.summary.Notes...)...)
	}
	sensor.Traffic = trafficOf(files)
	return sensor, notes, err
}

// readCaptures returns the sensor whose traffic is in the files.
func readCaptures(ctx context.Context, files []source) (testbed.Sensor, []string, error) {
	if files[0].options.AnyTraffic {
		return readAnyTraffic(ctx, files)
	}
	captures, extractor := capturesOf(files, false), features.NewExtractor()
	rows := thinner{limit: MaxSensorRows}
	late, only := 0, files[0].options.Protocol
	var unknown omission.List
	err := mergeCaptures(ctx, captures, func(event *traffic.Message) {
		if only != "" && event.Protocol != only && event.Role != traffic.Claim {
			unknown.Add(omission.Omission{What: event.Protocol + " message", Count: 1, Why: "the detector learned from " + only + " alone"})
		} else if row := extractor.Observe(event); row != nil {
			rows.add(row)
			if row.Time-event.Time > int64(time.Second) {
				late++
			}
		}
	})
	if err != nil {
		return testbed.Sensor{}, nil, err
	}
	if rows.seen == 0 && unknown != nil {
		return testbed.Sensor{}, nil, fmt.Errorf("%s: the capture has no %s, and the detector learned from that alone", files[0].name, only)
	}
	if rows.seen == 0 {
		return testbed.Sensor{}, nil, cmp.Or(captures[0].err, fmt.Errorf("%s: %w", files[0].name, capture.ErrNoMessages))
	}
	notes := files[0].about(unknown.Notes()...)
	for _, c := range captures {
		if c.summary.Messages > 0 {
			c.cover(c.summary.First+int64(c.Offset), c.summary.Last+int64(c.Offset))
		}
		notes = append(notes, c.about(c.summary.Notes...)...)
		if c.err != nil {
			notes = append(notes, c.about(c.err.Error())...)
		}
	}
	if late > 0 {
		notes = append(notes, files[0].about(fmt.Sprintf(
			"messages that are stamped over a second earlier than one before them take its time (%d here); reordercap sorts a capture", late))...)
	}
	if kept := len(rows.Times); kept < rows.seen {
		notes = append(notes, files[0].about(omission.Omission{What: "row", Count: rows.seen - kept,
			Why: fmt.Sprintf("the features come from all %d messages at this location, and %d rows are kept, evenly in time", rows.seen, kept)}.String())...)
	}
	sensor := rows.Sensor("")
	sensor.Traffic = trafficOf(files)
	return sensor, notes, nil
}

// mergeCaptures visits the events of all captures in time order. It opens a
// capture only once its time has come, so a long series takes the memory of one.
func mergeCaptures(ctx context.Context, captures []*captureFile, visit func(*traffic.Message)) error {
	if len(captures) == 1 {
		for event := range captures[0].events(ctx) {
			visit(event)
		}
		return captures[0].fault()
	}
	for _, c := range captures {
		for event := range c.events(ctx) {
			c.first = event.Time
			break
		}
		if err := c.fault(); err != nil {
			return err
		}
	}
	slices.SortStableFunc(captures, func(a, b *captureFile) int { return cmp.Or(cmp.Compare(a.first, b.first), cmp.Compare(a.name, b.name)) })

	type cursor struct {
		*captureFile
		event *traffic.Message
		next  func() (*traffic.Message, bool)
		stop  func()
	}
	var open []*cursor
	defer func() {
		for _, c := range open {
			c.stop()
		}
	}()
	for waiting := captures; len(waiting)+len(open) > 0; {
		var due *cursor
		if len(open) > 0 {
			due = slices.MinFunc(open, func(a, b *cursor) int { return cmp.Compare(a.event.Time, b.event.Time) })
		}
		if due == nil || len(waiting) > 0 && waiting[0].first < due.event.Time {
			if len(open) == maxOverlapping {
				return fmt.Errorf("%s: more than the limit of %d captures at one location overlap in time", waiting[0].name, maxOverlapping)
			}
			due, waiting = &cursor{captureFile: waiting[0]}, waiting[1:]
			due.next, due.stop = iter.Pull(due.events(ctx))
			open = append(open, due)
		} else {
			visit(due.event)
		}
		var more bool
		if due.event, more = due.next(); !more {
			if err := due.fault(); err != nil {
				return err
			}
			open = slices.DeleteFunc(open, func(c *cursor) bool { return c == due })
		}
	}
	return nil
}
