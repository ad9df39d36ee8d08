// Package alertlog reads the logs of intrusion detection systems: Snort 2 and
// 3 fast and full, Suricata EVE and fast, and Zeek notices.
package alertlog

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"

	"credence/internal/ingest/textfile"
)

// MaxAlerts limits the alerts in one log.
const MaxAlerts = 5_000_000

// maxListedLines limits the unreadable lines that get a note each.
const maxListedLines = 20

// Alert is one entry of a log. What the log does not state is zero.
type Alert struct {
	// Time is in UTC.
	Time time.Time
	// Written is the time as logged.
	Written string
	// Signature names the rule, as in 1:2010935, or is Zeek's note.
	Signature string
	// Protocol is in upper case.
	Message, Class, Protocol string
	// Priority 1 is the most urgent.
	Priority            int
	Source, Destination netip.AddrPort
}

var errNotAlert = errors.New("expected a Snort alert (fast or full), a Suricata alert (EVE or fast) or a Zeek notice")

// Read returns the alerts of a log, gzipped or not, sorted by time. The notes
// tell the user which lines could not be read; if none could, that is an error.
// If the log lacks a year or zone that clock does not give, the error is a
// *ClockError, and the alerts come in the log's order with a zero Time.
func Read(name string, r io.Reader, clock Clock) (alerts []Alert, notes []string, err error) {
	log, err := parse(name, r)
	if err != nil {
		return nil, nil, err
	}
	if missing := log.missing(clock); missing != nil {
		return log.alerts, log.notes, missing
	}
	if err := log.setTimes(clock); err != nil {
		return nil, nil, err
	}
	slices.SortStableFunc(log.alerts, func(a, b Alert) int { return a.Time.Compare(b.Time) })
	return log.alerts, log.notes, nil
}

var logMark = regexp.MustCompile(`(?m)^[^"\n]*\[\*\*\].*\[\*\*\]|^#path\snotice|^#fields\s.*\snote\s|^\s*\{.*"(event_type|note)" *:`)

// Is reports whether head, the start of a file after gunzip, is that of a log.
func Is(head []byte) bool {
	text, err := textfile.Decode(context.Background(), bytes.NewReader(head))
	return err == nil && logMark.MatchReader(bufio.NewReader(text))
}

// parsedLog holds a log's alerts in the file's order, before a clock is applied.
type parsedLog struct {
	name   string
	alerts []Alert
	// stamps has one element for each alert.
	stamps []stamp
	notes  []string
}

// parser tells the formats apart line by line, so that joined logs read too.
type parser struct {
	parsedLog
	line int
	full fullAlert
	zeek zeekHeader
	// recognised reports whether the file has shown itself to be a log.
	recognised bool
	skipped    int
	firstFault error
}

func parse(name string, r io.Reader) (*parsedLog, error) {
	lines, err := textfile.NewLines(context.Background(), name, r)
	if err != nil {
		return nil, err
	}
	p := parser{parsedLog: parsedLog{name: name}}
	for {
		text, err := lines.Next()
		var fault *textfile.Error
		switch {
		case errors.Is(err, io.EOF):
			return p.finish()
		case err == nil:
			p.line = lines.Number()
			err = p.read(text)
		case lines.Number() > p.line && errors.As(err, &fault):
			// The line is not text, as after a power cut, but the next may be.
			p.line, err = fault.Line, fault.Err
		default:
			return nil, err
		}
		if err != nil {
			p.skip(p.line, err)
		}
		if len(p.alerts) > MaxAlerts {
			return nil, textfile.Errorf(name, p.line, "the log has more than the limit of %d alerts", MaxAlerts)
		}
	}
}

func (p *parser) read(line string) error {
	text := strings.TrimSpace(line)
	switch {
	case text == "":
		// Snort 3 may leave a line empty between a heading and its time.
		if p.full.dated {
			p.endFull()
		}
		return nil
	case text[0] == '{':
		p.endFull()
		return p.readJSON(text)
	case text[0] == '#':
		return p.readZeekHeader(text)
	case p.zeek.columns != nil && strings.Contains(line, p.zeek.separator):
		return p.readZeekRow(line)
	case strings.Contains(text, snortMark):
		p.endFull()
		return p.readSnort(text)
	case p.full.line != 0:
		return p.full.read(text)
	}
	return errNotAlert
}

func (p *parser) add(line int, alert Alert, when stamp) {
	when.line = line
	p.alerts, p.stamps, p.recognised = append(p.alerts, alert), append(p.stamps, when), true
}

func (p *parser) skip(line int, cause error) {
	if p.skipped++; p.skipped == 1 {
		p.firstFault = &textfile.Error{File: p.name, Line: line, Err: cause}
	}
	if p.skipped <= maxListedLines {
		p.notes = append(p.notes, fmt.Sprintf("Line %d was left out: %v.", line, cause))
	}
}

func (p *parser) finish() (*parsedLog, error) {
	p.endFull()
	if !p.recognised && p.firstFault != nil {
		return nil, p.firstFault
	}
	if p.skipped > maxListedLines {
		p.notes = append(p.notes, fmt.Sprintf("In all, %d lines were left out.", p.skipped))
	}
	p.countYears()
	return &p.parsedLog, nil
}
