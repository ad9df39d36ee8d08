package alertlog

import (
	"context"
	"errors"
	"io"
	"strings"

	"credence/internal/format/textfile"
)

var (
	errNotAlert = errors.New("expected an alert of Snort, Suricata, Zeek or Wazuh")
	// errOtherRecord marks what is sound but no alert, such as EVE's flows.
	errOtherRecord = errors.New("the record is not an alert")
)

// stepLine tells the formats apart line by line, so that joined logs read too.
func (r *Reader) stepLine(ctx context.Context) error {
	line, err := r.lines.Next()
	r.place = r.lines.Number()
	switch {
	case err == nil:
		err = r.readLine(line)
	case errors.Is(err, textfile.ErrNotText):
		// The next line may be text again, as after a power cut.
		err = textfile.ErrNotText
	case errors.Is(err, io.EOF):
		if r.endFull(); r.format == "" && r.tally.faults+r.tally.others > 0 {
			return r.diagnose(ctx)
		}
		return err
	default:
		return err
	}
	r.skip(r.place, err)
	if r.format != "" || r.place > headLines {
		return nil
	}
	if errors.Is(err, errNotAlert) && r.startTable(line) {
		return r.startRows()
	}
	if r.keepInHead(line); r.place == headLines {
		// A table without a usable header need not be read to its end.
		return r.refuseTable(ctx)
	}
	return nil
}

func (r *Reader) readLine(line string) error {
	text := strings.TrimSpace(line)
	switch {
	case text == "":
		// Snort 3 may leave a line empty between a heading and its time.
		if r.full.dated {
			r.endFull()
		}
		return nil
	case text[0] == '#':
		return r.readZeekHeader(text)
	case text[0] != '{' && r.zeek.columns != nil && strings.Contains(line, r.zeek.separator):
		return r.readZeekRow(line)
	}
	return r.readText(text, nil)
}

// readText reads a line that may have come in a wrapper, with the wrapper's time.
func (r *Reader) readText(text string, wrapped *stamp) error {
	if text[0] == '{' {
		r.endFull()
		return r.readJSON(text, wrapped)
	}
	if !strings.HasPrefix(text, snortMark) && !isSnortTime(text) {
		if message, ok := splitSyslog(text); ok {
			r.endFull()
			return r.readSyslog(message, wrapped)
		}
	}
	switch {
	case strings.Contains(text, snortMark):
		r.endFull()
		return r.readSnort(text, wrapped)
	case r.full.line != 0:
		return r.readFull(text, wrapped)
	}
	return errNotAlert
}
