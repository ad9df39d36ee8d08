package monitor

import (
	"cmp"
	"context"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"credence/internal/bayes/watch"
	"credence/internal/format/alertlog"
	"credence/internal/format/signals"
	"credence/internal/refusal"
	"credence/internal/view"
)

// Log is one sensor's alerts, with what its sender typed about them.
type Log struct {
	Name    string
	Content io.Reader
	// Year and Zone are for times that lack them.
	Sensor, Year, Zone string
	// Columns name those that are not recognised, as in time=Event Time.
	Columns []string
}

// Receipt tells a sender what became of its alerts. They are stored by then.
type Receipt struct {
	Alerts int `json:"alerts"`
	// Notes say what was left out, and name the first lines that could not be read.
	Notes []string `json:"notes,omitempty"`
}

// ReceiveLog takes the alerts of a whole log in the order of their times, or none if it is refused.
func (m *Monitor) ReceiveLog(ctx context.Context, log Log) (Receipt, error) {
	recording, err := m.Record(ctx, log)
	if err != nil {
		return Receipt{}, err
	}
	defer recording.Discard()
	var batch []watch.Signal
	err = recording.Each(func(signal watch.Signal) bool {
		if batch = append(batch, signal); len(batch) == batchSignals {
			m.receive(batch...)
			batch = batch[:0]
		}
		return true
	})
	m.receive(batch...)
	return Receipt{recording.Len(), recording.Notes}, cmp.Or(err, m.store())
}

// ReceiveStream takes each alert of a log as soon as its text has arrived.
func (m *Monitor) ReceiveStream(ctx context.Context, log Log) (receipt Receipt, err error) {
	receipt.Notes, err = log.each(ctx, func(signal watch.Signal) error {
		m.receive(signal)
		receipt.Alerts++
		return nil
	})
	return receipt, cmp.Or(err, m.store())
}

// each passes on a log's alerts in its order, and returns its notes.
func (l Log) each(ctx context.Context, take func(watch.Signal) error) (notes []string, err error) {
	const longestSensor = 200
	sensor := strings.Clone(cmp.Or(strings.TrimSpace(l.Sensor), view.DefaultSensor))
	if utf8.RuneCountInString(sensor) > longestSensor {
		return nil, refusal.Errorf("a sensor's name takes at most %d characters", longestSensor)
	}
	// A sensor may have nothing to send.
	options := alertlog.Options{MayBeEmpty: true, MaxWaiting: view.MaxSignals}
	if year := strings.TrimSpace(l.Year); year != "" {
		if options.Clock.Year, err = strconv.Atoi(year); err != nil {
			return nil, refusal.Errorf("%.40q is not a year such as 2020", year)
		}
	}
	if zone := strings.TrimSpace(l.Zone); zone != "" {
		if options.Clock.Zone, err = alertlog.ParseZone(zone); err != nil {
			return nil, refusal.Wrap(err)
		}
	}
	if options.Columns, err = alertlog.ParseColumns(l.Columns); err != nil {
		return nil, refusal.Errorf("column: %w", err)
	}
	alerts, err := alertlog.Open(ctx, l.Name, l.Content, options)
	if err != nil {
		return nil, refusal.Wrap(err)
	}
	defer alerts.Close()
	for alert, err := range alerts.All() {
		if err != nil {
			return nil, refusal.Wrap(err)
		}
		if err := take(signals.FromAlert(sensor, alert)); err != nil {
			return nil, err
		}
	}
	return alerts.Notes(), nil
}
