package alertlog

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"credence/internal/format/capture"
	"credence/internal/format/table"
	"credence/internal/format/textfile"
)

// Content is what a file holds.
type Content int

const (
	// Other is neither a log nor a table. Open's error says what it is.
	Other Content = iota
	// Log includes a table with a row per alert whose columns have yet to be named.
	Log
	// Samples is any other table.
	Samples
)

var errSamples = errors.New("this is not an alert log but another table, such as one of samples; " +
	"a log has a row for each alert, with its time and its signature")

// otherTable is the error for a table that does not hold alerts.
type otherTable struct{ error }

func (e otherTable) Unwrap() error { return e.error }

// Detect tells from the start of a file what it holds.
func Detect(ctx context.Context, r io.Reader) Content {
	log, err := open(ctx, "", r, Options{})
	defer log.Close() //nolint:staticcheck // open gives a reader even with an error
	switch {
	case errors.As(err, new(otherTable)):
		return Samples
	case err == nil || log.table != nil && log.step != nil || errors.As(err, new(ColumnError)):
		return Log
	}
	return Other
}

// IsSensorLog reports whether r starts as a log that is no table, though its
// first records may be faulty.
func IsSensorLog(ctx context.Context, r io.Reader) bool {
	text := bufio.NewReader(io.LimitReader(r, 2*textfile.MaxLineBytes))
	if magic, _ := text.Peek(len(zipMagic)); string(magic) == zipMagic {
		return false
	}
	log, err := open(ctx, "", text, Options{glance: true})
	return log.table == nil && (err == nil || errors.Is(err, log.tally.firstFault) && !errors.Is(err, textfile.ErrNotText))
}

// otherKind names the kind of file that starts with four bytes, if no log does.
func otherKind(magic []byte) string {
	if capture.Is(magic) && !bytes.Contains(magic, []byte("[")) {
		return "a packet capture; run Snort, Suricata or Zeek on it, and give their log"
	}
	for _, kind := range []struct {
		name   string
		starts []string
	}{
		{"a PDF document", []string{"%PDF"}},
		{"an image", []string{"\x89PNG", "\xff\xd8\xff", "GIF8", "II*\x00", "MM\x00*"}},
		{"an archive; unpack it first, or pack each log with gzip", []string{"PK\x05\x06", "7z\xbc\xaf", "Rar!", "\xfd7zX", "\x28\xb5\x2f\xfd", "BZh9"}},
		{"an old or password-protected Office file; save it as xlsx or CSV", []string{"\xd0\xcf\x11\xe0"}},
		{"a Windows event log; export its alerts as CSV", []string{"ElfF"}},
		{"Snort's unified2 output; turn on alert_fast or alert_json", []string{"\x00\x00\x00\x07", "\x00\x00\x00\x68", "\x00\x00\x00\x69", "\x00\x00\x00\x72"}},
		{"a web page or XML; export the alerts as CSV or JSON", []string{"<!DO", "<!do", "<htm", "<?xm"}},
	} {
		if slices.ContainsFunc(kind.starts, func(start string) bool { return bytes.HasPrefix(magic, []byte(start)) }) {
			return kind.name
		}
	}
	return ""
}

// headLines is how many lines may stand above a table's header, and how many tell what a table holds.
const headLines = 300

func (r *Reader) keepInHead(line string) {
	if len(r.head) < textfile.MaxLineBytes {
		r.head = append(append(r.head, line...), '\n')
	}
}

// diagnose says what a file is in which no line was an alert.
func (r *Reader) diagnose(ctx context.Context) error {
	if r.tally.others > r.tally.faults {
		return textfile.Errorf(r.name, 0, "this is a syslog file, but none of its lines is an alert of Snort, Suricata, Zeek or Wazuh")
	}
	if err := cmp.Or(r.refuseTable(ctx), r.tally.firstFault); err != nil {
		return err
	}
	first, _, _ := bytes.Cut(bytes.TrimSpace(r.head), []byte("\n"))
	return textfile.Errorf(r.name, 0, "this is not an alert log but text that starts with %.60q; "+
		"expected alerts of Snort, Suricata, Zeek or Wazuh, or a table with a row for each alert", first)
}

// refuseTable returns an error if the head is a table, and so one without a log's header.
func (r *Reader) refuseTable(ctx context.Context) error {
	start := bytes.TrimSpace(r.head)
	if r.tally.others > r.tally.faults || errors.Is(r.tally.firstFault, textfile.ErrNotText) ||
		bytes.HasPrefix(start, []byte("{")) || bytes.HasPrefix(start, []byte("#separator")) {
		return nil
	}
	t, err := table.Open(ctx, r.name, bytes.NewReader(r.head))
	if fault, ok := errors.AsType[*textfile.Error](err); ok && fault.ColumnName != "" {
		return otherTable{err}
	} else if err != nil {
		return nil //nolint:nilerr // Then it is no table.
	}
	defer t.Close()
	rows, misfits := firstRows(t)
	header := t.Columns()
	if len(rows) <= 2*misfits || len(header) == 1 && !isStates(columnOf(rows, 0)) || slices.ContainsFunc(header, isSentence) {
		return nil
	}
	return r.refuseColumns(header, rows)
}

func isSentence(name string) bool {
	return strings.Contains(name, snortMark) || strings.Count(name, " ") > 3 && strings.HasSuffix(name, ".")
}

func firstRows(t *table.Reader) (rows [][]string, misfits int) {
	for len(rows)+misfits < headLines {
		switch {
		case t.Next():
			rows = append(rows, slices.Clone(t.Row()))
		case t.Resume():
			misfits++
		default:
			return rows, misfits
		}
	}
	return rows, misfits
}

func (r *Reader) refuseColumns(header []string, rows [][]string) error {
	lacking := r.lacking(header)
	switch {
	case lacking == nil:
		lacking = errors.New("the header spans lines; write it on one")
	case !r.options.glance && len(r.named) == 0 && !r.layoutOf(header).holdAlerts(rows):
		return otherTable{textfile.Errorf(r.name, 0, "%w; the columns are %s", errSamples, listNames(header))}
	}
	return textfile.Errorf(r.name, 0, "%w", lacking)
}
