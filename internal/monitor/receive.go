package monitor

import (
	"context"
	"io"

	"credence/internal/bayes/watch"
	"credence/internal/format/alertlog"
	"credence/internal/format/signals"
	"credence/internal/refusal"
)

const streamName = "the request"

// Receipt tells a sender what became of its alerts.
type Receipt struct {
	Alerts int `json:"alerts"`
	// Notes say what was left out, and name the first lines that could not be read.
	Notes []string `json:"notes,omitempty"`
}

// ReceiveLog takes the alerts of a whole log, or on an error none.
func (m *Monitor) ReceiveLog(ctx context.Context, log io.Reader, sensor string, options alertlog.Options) (Receipt, error) {
	recording, err := ReadLog(ctx, streamName, log, sensor, options)
	if err != nil {
		return Receipt{}, err
	}
	m.receive(recording.Signals...)
	return Receipt{len(recording.Signals), recording.Notes}, nil
}

// ReceiveStream takes each alert of a log as soon as its text has arrived.
func (m *Monitor) ReceiveStream(ctx context.Context, log io.Reader, sensor string, options alertlog.Options) (receipt Receipt, err error) {
	receipt.Notes, err = eachSignal(ctx, streamName, log, sensor, options, func(signal watch.Signal) error {
		m.receive(signal)
		receipt.Alerts++
		return nil
	})
	return receipt, err
}

// eachSignal passes on a log's alerts in its order. A sensor may have none to send.
func eachSignal(ctx context.Context, name string, log io.Reader, sensor string, options alertlog.Options, take func(watch.Signal) error) ([]string, error) {
	options.MayBeEmpty = true
	alerts, err := alertlog.Open(ctx, name, log, options)
	if err != nil {
		return nil, refusal.Wrap(err)
	}
	defer alerts.Close()
	for alert, err := range alerts.All() {
		if err == nil {
			err = take(signals.FromAlert(sensor, alert))
		}
		if err != nil {
			return alerts.Notes(), refusal.Wrap(err)
		}
	}
	return alerts.Notes(), nil
}
