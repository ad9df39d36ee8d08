package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"net/netip"
	"os"
	"runtime"
	"strconv"
	"time"

	"github.com/schollz/progressbar/v3"

	"credence/internal/format/alertlog"
	"credence/internal/format/capture"
	"credence/internal/format/textfile"
	"credence/internal/tabular"
	"credence/internal/testbed/features"
	"credence/internal/traffic"
)

type extractCommand struct {
	File     string   `arg:"" help:"A capture (pcap, pcapng or tshark JSON) or an alert log, which may be a table; gzipped or not. - is standard input."`
	Features bool     `help:"Print the features of each message instead of its fields."`
	Year     uint16   `placeholder:"YYYY" help:"The year of the first alert, for a log that states none."`
	Zone     string   `placeholder:"ZONE" help:"The time zone of a log that states none, such as UTC, UTC-5 or America/Chicago."`
	Column   []string `placeholder:"ROLE=NAME" sep:"none" help:"Name a column that is not recognised: time, signature, source, destination, host, sensor or class."`
	threadsFlag
}

func (c extractCommand) Run(ctx context.Context, console console) error {
	runtime.GOMAXPROCS(c.threads())
	file, size, err := c.open(ctx)
	if err != nil {
		return err
	}
	defer file.Close()
	// Closing ends a read of a quiet pipe.
	defer context.AfterFunc(ctx, func() { _ = file.Close() })()
	bar := console.progress(size, "Reading", progressbar.OptionShowBytes(true))
	counted := progressbar.NewReader(file, bar)
	out := bufio.NewWriterSize(console.out, 64<<10)
	notes, err := c.extract(ctx, flushingReader{&counted, out}, out)
	flushErr := out.Flush()
	_ = bar.Finish() // The rows do not depend on the bar.
	console.say(notes...)
	return cmp.Or(ctx.Err(), err, flushErr)
}

// open returns the input and its size, or -1 if that is unknown.
func (c extractCommand) open(ctx context.Context) (_ io.ReadCloser, size int64, err error) {
	if c.File == standardInput {
		return openStandardInput(ctx), -1, nil
	}
	file, err := os.Open(c.File)
	if info, statErr := file.Stat(); statErr == nil {
		size = info.Size()
	}
	return file, cmp.Or(size, -1), err
}

// flushingReader writes out the rows so far before it waits for more input.
type flushingReader struct {
	io.Reader
	rows *bufio.Writer
}

func (r flushingReader) Read(p []byte) (int, error) {
	_ = r.rows.Flush() // The writer keeps its error.
	return r.Reader.Read(p)
}

func (c extractCommand) extract(ctx context.Context, r io.Reader, out io.Writer) (notes []string, err error) {
	content, head, err := capture.Unpack(ctx, r)
	switch {
	case err != nil:
		return nil, textfile.Errorf(c.File, 0, "%w", err)
	case capture.Is(head) && (c.Year != 0 || c.Zone != "" || c.Column != nil):
		return nil, textfile.Errorf(c.File, 0, "a capture states its own times; --year, --zone and --column are for alert logs")
	case capture.Is(head):
		return c.printCapture(ctx, content, out)
	case c.Features:
		return nil, textfile.Errorf(c.File, 0, "--features needs a capture: pcap, pcapng or the output of tshark -T json")
	}
	return c.printAlerts(ctx, content, out)
}

func (c extractCommand) printCapture(ctx context.Context, r io.Reader, out io.Writer) ([]string, error) {
	// The header waits for the first row, so that a failure prints no table.
	line, appendRow := []byte(messageHeader), appendMessage
	if c.Features {
		line, appendRow = featureHeader(), featureRows()
	}
	summary, err := capture.Read(ctx, c.File, r, func(message *traffic.Message) (err error) {
		if line = appendRow(line, message); message.Role != traffic.Claim {
			_, err = out.Write(line)
			line = line[:0]
		}
		return err
	})
	return summary.Notes, err
}

// A capture's rows hold no text from the file, so they need no quoting.
const messageHeader = "time,source,source_port,destination,destination_port,link_source,link_destination," +
	"function,function_name,sequence,retransmission,length,objects,values,protocol\n"

func appendMessage(line []byte, message *traffic.Message) []byte {
	if message.Role == traffic.Claim {
		return line
	}
	line = append(appendTime(line, message.Time), ',')
	for _, end := range []netip.AddrPort{message.Src, message.Dst} {
		line = appendNumber(append(end.Addr().AppendTo(line), ','), end.Port(), ',')
	}
	line = appendNumber(appendNumber(line, message.SrcUnit, ','), message.DstUnit, ',')
	line = append(append(appendNumber(line, message.Function.Code, ','), message.Function.Name...), ',')
	line = appendNumber(line, message.Sequence, ',')
	line = append(strconv.AppendBool(line, message.Retransmission), ',')
	line = appendNumber(line, message.Length, ',')
	for i, object := range message.Objects {
		if line = appendWord(line, object); i == 0 && message.Range.Count > 0 {
			line = appendNumber(append(line, '['), message.Range.First, '-')
			line = appendNumber(line, message.Range.First+message.Range.Count-1, ']')
		}
		line = append(line, ' ')
	}
	line = endList(line)
	var name string
	var word []byte
	for _, point := range message.Points {
		if start := len(line); point.Type == name {
			line = append(line, word...)
		} else {
			line = appendWord(line, point.Type)
			name, word = point.Type, line[start:]
		}
		line = appendNumber(append(line, '['), point.Index, ']')
		line = append(appendValue(append(line, '='), point), ' ')
	}
	return append(append(endList(line), message.Protocol...), '\n')
}

// appendWord leaves the space to part a list's items.
func appendWord(line []byte, name string) []byte {
	line = append(line, name...)
	for i := len(line) - len(name); i < len(line); i++ {
		if line[i] == ' ' {
			line[i] = '_'
		}
	}
	return line
}

func appendTime(line []byte, nanoseconds int64) []byte {
	return time.Unix(0, nanoseconds).UTC().AppendFormat(line, time.RFC3339Nano)
}

func appendNumber[N ~uint8 | ~uint16 | ~uint32](line []byte, n N, after byte) []byte {
	return append(strconv.AppendUint(line, uint64(n), 10), after)
}

// appendValue uses the fewest digits that give back the number on the wire.
func appendValue(line []byte, p traffic.Point) []byte {
	switch {
	case math.Abs(p.Value) <= math.MaxUint32 && p.Value == math.Trunc(p.Value):
		return strconv.AppendInt(line, int64(p.Value), 10)
	case p.Single:
		return strconv.AppendFloat(line, p.Value, 'g', -1, 32)
	}
	return strconv.AppendFloat(line, p.Value, 'g', -1, 64)
}

func endList(line []byte) []byte {
	return append(bytes.TrimSuffix(line, []byte(" ")), ',')
}

func featureHeader() []byte {
	line := []byte("time")
	for _, column := range features.Columns {
		line = append(append(line, ','), column.Name...)
	}
	return append(line, '\n')
}

func featureRows() func([]byte, *traffic.Message) []byte {
	extractor := features.NewExtractor()
	return func(line []byte, message *traffic.Message) []byte {
		row := extractor.Observe(message)
		if row == nil {
			return line
		}
		line = appendTime(line, row.Time)
		for _, value := range row.Values {
			line = append(append(line, ','), tabular.Number(value).String()...)
		}
		return append(line, '\n')
	}
}

var alertHeader = []string{
	"time", "source", "source_port", "destination", "destination_port", "protocol", "signature", "priority", "class", "message", "host", "sensor", "target",
}

func (c extractCommand) printAlerts(ctx context.Context, r io.Reader, out io.Writer) (notes []string, err error) {
	options := alertlog.Options{Clock: alertlog.Clock{Year: int(c.Year)}}
	if c.Zone != "" {
		if options.Clock.Zone, err = alertlog.ParseZone(c.Zone); err != nil {
			return nil, fmt.Errorf("--zone: %w", err)
		}
	}
	if options.Columns, err = alertlog.ParseColumns(c.Column); err != nil {
		return nil, fmt.Errorf("--column: %w", err)
	}
	alerts, notes, err := alertlog.Read(ctx, c.File, r, options)
	missing, undated := errors.AsType[*alertlog.ClockError](err)
	switch {
	case undated:
		notes = append(notes, clockNote(missing))
	case errors.As(err, new(alertlog.ColumnError)):
		return nil, fmt.Errorf("%w, with --column", err)
	case err != nil:
		return nil, err
	}
	rows := csv.NewWriter(out)
	// The writer keeps its first error.
	_ = rows.Write(alertHeader)
	var row []string
	for _, alert := range alerts {
		when := alert.Written
		if !undated {
			when = alert.Time.Format(time.RFC3339Nano)
		}
		row = append(row[:0], when, alert.Source.Host, unlessZero(int(alert.Source.Port)), alert.Destination.Host, unlessZero(int(alert.Destination.Port)),
			alert.Protocol, alert.Signature, unlessZero(alert.Priority), alert.Class, alert.Message, alert.Host, alert.Sensor, alert.Target())
		for i := range row {
			row[i] = tabular.Defuse(row[i])
		}
		_ = rows.Write(row)
	}
	rows.Flush()
	return notes, rows.Error()
}

func clockNote(missing *alertlog.ClockError) string {
	what, flags := "year and no time zone", "--year and --zone"
	if !missing.NeedsZone {
		what, flags = "year", "--year"
	} else if !missing.NeedsYear {
		what, flags = "time zone", "--zone"
	}
	return fmt.Sprintf("%s states no %s, so its times are printed as written. Give %s to get them in UTC.", missing.File, what, flags)
}

func unlessZero(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}
