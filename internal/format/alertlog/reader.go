package alertlog

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"credence/internal/format/table"
	"credence/internal/format/textfile"
	"credence/internal/omission"
)

// maxListedFaults limits the unreadable lines that get a note each.
const maxListedFaults = 20

const zipMagic = "PK\x03\x04"

// Notes name lines, or records in JSON that is not cut into lines.
const unitLine, unitRecord = "Line", "Record"

// Options say what a log leaves open.
type Options struct {
	Clock   Clock
	Columns Columns
	// AssumeClock suits a caller that needs only order and delays. What the log
	// and Clock both leave out is then assumed, with a note, instead of being a
	// *ClockError.
	AssumeClock bool
	// MayBeEmpty takes an empty file for the log of a sensor that saw nothing.
	MayBeEmpty bool
	// MaxWaiting, unless 0, replaces the limit on the alerts that wait in memory for a date to settle day and month.
	MaxWaiting int
	// glance spares the work of saying what a table that is no log holds.
	glance bool
}

// Reader streams the alerts of one log.
type Reader struct {
	name    string
	options Options
	format  string

	// step reads a line, a row or a record, and queues what that completes.
	step func() error
	// err ends the reading once the queue is drained.
	err   error
	queue []entry
	taken int

	// place counts the units that have been read.
	unit  string
	place int
	tally tally

	// What each format keeps from one line to the next.
	lines *textfile.Lines
	table *table.Reader
	full  fullAlert
	zeek  zeekHeader
	json  jsonWalker
	// head holds the first lines, until the file has shown itself to be a log.
	head []byte

	named []role
	names names
	// unnamed is what Unnamed returns.
	unnamed string

	hosts, texts memory[string]
	hours        memory[stamp]
	scratch      []byte

	numbers numberUse
	dates   dateOrder
	timer   timer
}

// entry is an alert before a clock is applied.
type entry struct {
	Alert
	when stamp
}

// tally counts what was read and what was left out.
type tally struct {
	alerts, faults, others, badPorts int
	listed                           omission.List
	// firstFault is the first that says more than errNotAlert.
	firstFault error
}

// Open reads r, gzipped or not, until its content shows its format. If it is no
// log, the error says what it is. Errors call the file name. The caller closes
// the Reader.
func Open(ctx context.Context, name string, r io.Reader, options Options) (*Reader, error) {
	log, err := open(ctx, name, r, options)
	if err != nil {
		_ = log.Close() // The first error says more.
		return nil, err
	}
	return log, nil
}

// open returns the Reader even with an error, for what it has seen.
func open(ctx context.Context, name string, file io.Reader, options Options) (*Reader, error) {
	named := options.Columns.named()
	r := &Reader{
		name: name, options: options, unit: unitLine, named: named, names: namesWith(named),
		timer: timer{name: name, clock: options.Clock, assume: options.AssumeClock},
	}
	if err := r.start(ctx, file); err != nil {
		return r, err
	}
	for r.err == nil && r.format == "" {
		r.advance()
	}
	if r.format == "" && !errors.Is(r.err, io.EOF) {
		return r, r.err
	}
	return r, nil
}

func (r *Reader) start(ctx context.Context, file io.Reader) error {
	text := bufio.NewReader(textfile.Decode(ctx, file))
	magic, err := text.Peek(4)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return textfile.Errorf(r.name, 0, "%w", err)
	case string(magic) == zipMagic:
		return r.startWorkbook(ctx, text)
	case otherKind(magic) != "":
		return textfile.Errorf(r.name, 0, "this is not an alert log but %s", otherKind(magic))
	case isJSONDocument(text):
		r.startDocument(text)
	default:
		r.lines = textfile.NewLines(r.name, text)
		r.step = func() error { return r.stepLine(ctx) }
	}
	return nil
}

// Close releases the temporary files of a workbook. It leaves the underlying
// reader open.
func (r *Reader) Close() error {
	if r.table == nil {
		return nil
	}
	return r.table.Close()
}

// Format names the format of the first record, such as "Suricata EVE" or "table".
func (r *Reader) Format() string { return r.format }

// Unnamed is a note on a table that has no column for the host or the sensor, but has unused ones. Otherwise it is empty.
func (r *Reader) Unnamed() string { return r.unnamed }

// AssumedClock reports whether a year or a zone has been assumed so far.
func (r *Reader) AssumedClock() bool { return r.timer.noted[yearAssumed] || r.timer.noted[zoneAssumed] }

// All yields the alerts in the file's order, each as soon as its text has
// arrived. Only dates such as 01/02/2024 wait, for one that settles their order,
// and a table's first rows if they could be samples or are at time 0.
// An error comes last. What cannot be read is left out, and told by Notes.
func (r *Reader) All() iter.Seq2[Alert, error] {
	return func(yield func(Alert, error) bool) {
		for {
			e, err := r.next()
			if err == nil {
				e.Time, err = r.timer.place(&e.when)
			}
			if err != nil {
				if r.err, r.queue, r.taken = err, nil, 0; !errors.Is(err, io.EOF) {
					yield(Alert{}, err)
				}
				return
			}
			if !yield(e.Alert, nil) {
				return
			}
		}
	}
}

// Notes tell the user what has been left out or assumed so far.
func (r *Reader) Notes() []string {
	t := &r.tally
	leftOut := slices.Concat(t.listed, omission.List{
		{What: "more " + strings.ToLower(r.unit), Count: t.faults - len(t.listed), Why: "unreadable"},
		{What: "record", Count: t.others, Why: "not an alert"},
		{What: "port", Count: t.badPorts, Why: "not a number up to 65535"},
	})
	return slices.Concat(leftOut.Notes(), r.numbers.notes(), r.dates.notes, r.timer.notes)
}

// next returns an entry that is valid until the next call, or io.EOF.
func (r *Reader) next() (*entry, error) {
	for r.taken == len(r.queue) || r.dates.doubt != nil || r.holdsZeros() {
		if r.err != nil {
			return nil, r.err
		}
		if r.taken == len(r.queue) {
			r.queue, r.taken = r.queue[:0], 0
		}
		r.advance()
	}
	r.taken++
	return &r.queue[r.taken-1], nil
}

func (r *Reader) advance() {
	switch err := r.step(); {
	case r.err != nil:
	case errors.Is(err, io.EOF):
		r.err = r.finish()
	default:
		r.err = err
	}
}

// finish returns io.EOF if the log ends well.
func (r *Reader) finish() error {
	switch t := &r.tally; {
	case r.dates.doubt != nil:
		return r.endDoubt()
	case r.format != "":
		return io.EOF
	case t.firstFault != nil:
		return t.firstFault
	case t.faults+t.others > 0:
		return textfile.Errorf(r.name, 0, "none of its records is an alert; %w", errNotAlert)
	case r.options.MayBeEmpty:
		return io.EOF
	case r.table != nil:
		return r.table.NoRows()
	}
	return textfile.Errorf(r.name, 0, "the file is empty; expected an alert log")
}

// add queues the alert that starts at a place. Its texts may still be parts of a line.
func (r *Reader) add(place int, format string, e *entry) {
	r.format, e.Written = cmp.Or(r.format, format), strings.Clone(e.Written)
	e.Signature, e.Message, e.Class = r.keep(e.Signature), r.keep(e.Message), r.keep(e.Class)
	e.Protocol, e.Sensor = r.keep(e.Protocol), r.keep(e.Sensor)
	if e.Protocol == "ICMP" || e.Protocol == "IPV6-ICMP" || e.Protocol == "ICMPV6" {
		// Suricata and Zeek write the type and code where the ports would be.
		e.Source.Port, e.Destination.Port = 0, 0
	}
	e.when.line = place
	r.tally.alerts++
	r.queue = append(r.queue, *e)
	if e.when.order != table.NoOrder && r.err == nil {
		r.err = r.weighDate(&r.queue[len(r.queue)-1])
	}
}

// skip counts what could not be read at a place. A nil cause is no fault.
func (r *Reader) skip(place int, cause error) {
	t := &r.tally
	if cause == nil {
		return
	}
	if errors.Is(cause, errOtherRecord) {
		t.others++
		return
	}
	if t.firstFault == nil && !errors.Is(cause, errNotAlert) {
		t.firstFault = r.faultAt(place, cause)
	}
	if t.faults++; t.faults <= maxListedFaults {
		t.listed = append(t.listed, omission.Of(strings.ToLower(r.unit), fmt.Sprint(place), cause.Error()))
	}
}

func (r *Reader) faultAt(place int, cause error) error {
	if r.unit == unitRecord {
		return textfile.Errorf(r.name, 0, "record %d: %w", place, cause)
	}
	return textfile.Errorf(r.name, place, "%w", cause)
}
