package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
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
	rows := rowWriter{extractor: features.NewExtractor()}
	line, appendRow := []byte(messageHeader), rows.appendMessage
	if c.Features {
		line, appendRow = featureHeader(), rows.appendFeatures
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
