package workbench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"credence/internal/ingest/alertlog"
	"credence/internal/ingest/textfile"
	"credence/internal/refusal"
)

const (
	streamName = "the request"
	maxNotes   = 20
)

// Receipt tells a sender what became of its alerts.
type Receipt struct {
	Alerts int `json:"alerts"`
	// Notes name the first lines that could not be read.
	Notes []string `json:"notes,omitempty"`
}

// ReceiveLog takes the alerts of a whole log, or on an error none.
func (m *Monitor) ReceiveLog(log io.Reader, sensor string, clock alertlog.Clock) (Receipt, error) {
	alerts, notes, err := alertlog.Read(streamName, log, clock)
	if err != nil {
		return Receipt{}, refusal.Wrap(err)
	}
	m.receive(signalsOf(alerts, sensor)...)
	return Receipt{len(alerts), notes}, nil
}

// ReceiveStream takes each alert of a log as soon as its text has arrived.
func (m *Monitor) ReceiveStream(ctx context.Context, log io.Reader, sensor string, clock alertlog.Clock) (receipt Receipt, _ error) {
	readable := false
	var firstFault error
	err := eachRecord(ctx, log, func(line int, record string) error {
		alerts, _, err := alertlog.Read(streamName, strings.NewReader(record), clock)
		fault, unreadable := errors.AsType[*textfile.Error](err)
		if !unreadable {
			if err == nil {
				readable, receipt.Alerts = true, receipt.Alerts+len(alerts)
				m.receive(signalsOf(alerts, sensor)...)
			}
			return err
		}
		if fault.Line = line; firstFault == nil {
			firstFault = fault
		}
		if len(receipt.Notes) < maxNotes {
			receipt.Notes = append(receipt.Notes, fmt.Sprintf("Line %d was left out: %v.", line, fault.Err))
		}
		return nil
	})
	if err == nil && !readable {
		err = firstFault
	}
	return receipt, refusal.Wrap(err)
}

// eachRecord cuts a log into texts that can each be read alone. Most are one
// line; a Zeek row needs its header, and a full Snort alert spans lines.
func eachRecord(ctx context.Context, log io.Reader, take func(line int, record string) error) error {
	lines, err := textfile.NewLines(ctx, streamName, log)
	var header string
	var record strings.Builder
	first, length := 0, 0
	flush := func() error {
		if length == 0 {
			return nil
		}
		text := header + record.String()
		record.Reset()
		length = 0
		return take(first, text)
	}
	const longestHeader, longestAlert = 4 << 10, 50
	for err == nil {
		var line string
		if line, err = lines.Next(); err != nil {
			break
		}
		heading := strings.HasPrefix(line, "[**]")
		switch {
		case strings.HasPrefix(line, "#"):
			if strings.HasPrefix(line, "#separator") || len(header) > longestHeader {
				header = ""
			}
			header += line + "\n"
			continue
		case strings.TrimSpace(line) == "":
			// Snort 3 may leave a line empty just below a heading.
			if length > 1 {
				err = flush()
			}
			continue
		case heading:
			err = flush()
		}
		if length++; length == 1 {
			first = lines.Number()
		}
		record.WriteString(line + "\n")
		if err == nil && (length == 1 && !heading || length > longestAlert) {
			err = flush()
		}
	}
	if errors.Is(err, io.EOF) {
		return flush()
	}
	return err
}
