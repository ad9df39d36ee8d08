package testbedfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"credence/internal/format/alertlog"
	"credence/internal/halt"
	"credence/internal/traffic"
)

const (
	previewRows  = 8
	activityBins = 100
)

// FilePreview describes a file before it is imported.
type FilePreview struct {
	Kind Kind `json:"kind"`
	// Rows counts a capture's messages, a log's alerts or a table's rows.
	Rows int `json:"rows"`
	// First and Last include the file's offset. They are zero, and Activity is
	// nil, while a log needs a year or zone.
	First time.Time `json:"first,omitzero"`
	Last  time.Time `json:"last,omitzero"`
	// Columns heads the first few rows, which Head holds as text.
	Columns []string   `json:"columns"`
	Head    [][]string `json:"head"`
	// Activity counts the rows in equal bins from First to Last.
	Activity []int `json:"activity"`
	// NeedsYear and NeedsZone say what a log and its settings both leave out.
	NeedsYear bool     `json:"needsYear"`
	NeedsZone bool     `json:"needsZone"`
	Notes     []string `json:"notes"`
}

// Preview reads a whole file as a manifest's entry would have it read, and
// describes it. It calls open several times, and uses neither the entry's path
// nor its location. Errors call the file name.
func Preview(ctx context.Context, name string, open func() (io.ReadCloser, error), file ManifestFile) (_ FilePreview, err error) {
	defer halt.Catch(&err)
	if err := file.validateSettings(); err != nil {
		return FilePreview{}, fmt.Errorf("%s: %w", name, err)
	}
	s := source{ManifestFile: file, name: name, open: open}
	if err := s.decideKind(ctx); err != nil {
		return FilePreview{}, err
	}
	preview := FilePreview{Kind: s.Kind}
	describe := preview.describeTable
	switch s.Kind {
	case KindCapture:
		describe = preview.describeCapture
	case KindAlerts:
		describe = preview.describeAlerts
	}
	if err := describe(ctx, s); err != nil {
		return FilePreview{}, err
	}
	return preview, nil
}

func (p *FilePreview) describeCapture(ctx context.Context, file source) error {
	p.Columns = []string{"Time", "Source", "Destination", "Protocol", "Function", "Points"}
	c := &captureFile{source: file}
	var times timeline
	for event := range c.events(ctx) {
		if event.Role == traffic.Claim {
			continue
		}
		if times.add(event.Time); times.rows <= previewRows {
			p.Head = append(p.Head, []string{
				formatTime(event.Time), event.Src.String(), event.Dst.String(),
				event.Protocol, event.Function.Name, strconv.Itoa(len(event.Points)),
			})
		}
	}
	p.Notes = c.summary.Notes
	p.count(times)
	return c.err
}

func (p *FilePreview) describeAlerts(ctx context.Context, file source) error {
	alerts, notes, err := file.readAlerts(ctx)
	p.Columns, p.Notes = []string{"Time as logged", "Signature", "Message"}, notes
	var times timeline
	for _, alert := range alerts {
		if times.add(alert.Time.UnixNano() + int64(file.Offset)); times.rows <= previewRows {
			p.Head = append(p.Head, []string{alert.Written, alert.Signature, alert.Message})
		}
	}
	if lacking, ok := errors.AsType[*alertlog.ClockError](err); ok {
		p.Rows, p.NeedsYear, p.NeedsZone = len(alerts), lacking.NeedsYear, lacking.NeedsZone
		return nil
	}
	p.count(times)
	return err
}

func (p *FilePreview) describeTable(ctx context.Context, file source) error {
	sensor, shape, err := readTable(ctx, file)
	if err != nil {
		return err
	}
	p.Columns, p.Head, p.Notes = shape.header, shape.head, shape.notes
	var times timeline
	for _, at := range sensor.Times {
		times.add(at)
	}
	p.count(times)
	return nil
}

// maxSlots bounds the memory of a timeline. A slot stays hundreds of times shorter than a bin.
const maxSlots = 1 << 17

// timeline counts rows by their time: exactly, or past maxSlots in slots of 2^shift nanoseconds.
type timeline struct {
	rows        int
	first, last int64
	shift       uint
	slots       map[int64]int
}

func (t *timeline) add(at int64) {
	if t.rows++; t.rows == 1 {
		t.first, t.last, t.slots = at, at, map[int64]int{}
	}
	t.first, t.last = min(t.first, at), max(t.last, at)
	for t.slots[at>>t.shift]++; len(t.slots) > maxSlots; t.shift += 2 {
		longer := make(map[int64]int, maxSlots)
		for slot, rows := range t.slots {
			longer[slot>>2] += rows
		}
		t.slots = longer
	}
}

func (p *FilePreview) count(t timeline) {
	if p.Rows = t.rows; p.Rows == 0 {
		return
	}
	p.First, p.Last = time.Unix(0, t.first).UTC(), time.Unix(0, t.last).UTC()
	p.Activity = make([]int, activityBins)
	width := binWidth(t.first, t.last)
	for slot, rows := range t.slots {
		p.Activity[uint64(max(slot<<t.shift, t.first)-t.first)/width] += rows
	}
}

// binWidth is unsigned, so that the difference cannot overflow.
func binWidth(first, last int64) uint64 { return uint64(last-first)/activityBins + 1 }

func formatTime(at int64) string { return time.Unix(0, at).UTC().Format("2006-01-02 15:04:05.000 MST") }
