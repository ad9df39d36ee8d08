package alertlog

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"credence/internal/ingest/capture"
	"credence/internal/ingest/table"
	"credence/internal/ingest/textfile"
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

var errSamples = errors.New("this is not an alert log but a table of samples or measurements; " +
	"a log has a row for each alert, with its time and its signature")

// Detect tells from the start of a file what it holds.
func Detect(ctx context.Context, r io.Reader) Content {
	log := newReader("", Options{})
	err := log.open(ctx, r)
	defer log.Close()
	switch {
	case errors.Is(err, errSamples):
		return Samples
	case err == nil || log.table != nil && log.step != nil || errors.As(err, new(ColumnError)):
		return Log
	}
	return Other
}

var sensorMark = regexp.MustCompile(`(?m)^[^"\n]*(\[\*\*\].*\[\*\*\]|\[\d+:\d+:\d+\] .*\[Priority: )|^#path\snotice|^#fields\s.*\snote\s` +
	`|^(\s*\[?|[^",\n]*[:\]-] )\s*\{.*"(event_type|note|rule|_raw)" *:`)

// IsSensorLog reports whether head, the start of a file after gunzip, is that of
// a sensor's own log. No table is one.
func IsSensorLog(head []byte) bool {
	text, err := textfile.Decode(context.Background(), bytes.NewReader(head))
	return err == nil && sensorMark.MatchReader(bufio.NewReader(text))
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

// head holds a file's first lines.
type head struct{ text []byte }

func (h *head) add(line string) {
	if len(h.text) < textfile.MaxLineBytes {
		h.text = append(append(h.text, line...), '\n')
	}
}

// diagnose says what a file is in which no line was an alert.
func (r *Reader) diagnose(ctx context.Context) error {
	switch t := &r.tally; {
	case t.others > t.faults:
		return textfile.Errorf(r.name, 0, "this is a syslog file, but none of its lines is an alert of Snort, Suricata, Zeek or Wazuh")
	case errors.Is(t.firstFault, textfile.ErrNotText):
		if len(bytes.TrimSpace(r.head.text)) < 2*min(r.place, headLines) || bytes.ContainsFunc(r.head.text, isControl) {
			return t.firstFault
		}
	}
	if err := cmp.Or(r.refuseTable(ctx), r.tally.firstFault); err != nil {
		return err
	}
	first, _, _ := bytes.Cut(bytes.TrimSpace(r.head.text), []byte("\n"))
	return textfile.Errorf(r.name, 0, "this is not an alert log but text that starts with %.60q; "+
		"expected alerts of Snort, Suricata, Zeek or Wazuh, or a table with a row for each alert", first)
}

func isControl(r rune) bool { return r < '\t' }

// refuseTable returns an error if the head is a table, and so one without a log's header.
func (r *Reader) refuseTable(ctx context.Context) error {
	start := bytes.TrimSpace(r.head.text)
	if r.tally.others > r.tally.faults || bytes.HasPrefix(start, []byte("{")) || bytes.HasPrefix(start, []byte("#separator")) {
		return nil
	}
	t, err := table.Open(ctx, r.name, bytes.NewReader(r.head.text))
	if err != nil {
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
		if t.Next() {
			rows = append(rows, slices.Clone(t.Row()))
		} else if t.Resume() {
			misfits++
		} else {
			break
		}
	}
	return rows, misfits
}

func (r *Reader) refuseColumns(header []string, rows [][]string) error {
	lacking := r.lacking(header)
	switch {
	case lacking == nil:
		lacking = errors.New("the header spans lines; write it on one")
	case r.options.Columns != (Columns{}) || r.layoutOf(header).holdAlerts(rows):
	default:
		lacking = fmt.Errorf("%w; its columns are %s", errSamples, listNames(header))
	}
	return &textfile.Error{File: r.name, Err: lacking}
}
