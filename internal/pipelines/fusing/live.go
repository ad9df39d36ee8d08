package fusing

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"credence/internal/detect"
	"credence/internal/experiment"
	"credence/internal/format/capture"
	"credence/internal/format/testbedfile"
	"credence/internal/fusion"
	"credence/internal/halt"
	"credence/internal/refusal"
	"credence/internal/report"
	"credence/internal/testbed"
	"credence/internal/traffic"
)

// peekEvery is how long an incident may wait for the data that ends its first window.
const peekEvery = 200 * time.Millisecond

// Live is where the results on a live capture or table go.
type Live struct {
	// Write takes each incident as it opens, grows and closes. Window, if set, takes each window.
	Write  func(Line) error
	Window func(WindowLine) error
	Say    func(lines ...string)
}

// following is a detector at work on a stream.
type following struct {
	Live
	sync.Mutex
	work     *detect.Live
	location string
	// now is the data's clock, which the ticks move on while nothing comes.
	now                int64
	incidents, windows int
	// isOpen is set while the latest incident is, and warned once what cannot be judged has been said.
	isOpen, warned bool
	failure        error
}

// Follow applies the detector of a spec of the kind Detection to a stream, until that or the context ends. Then it closes any open incident.
func (l Live) Follow(ctx context.Context, of experiment.Spec, name string, stream io.Reader) (err error) {
	defer halt.Catch(&err)
	s := experiment.SettingsOf[detectSpec](of)
	detector := halt.Must(s.detector(ctx, experiment.Env{}))
	stream, isCapture, err := testbedfile.IsCapture(ctx, stream)
	if ctx.Err() != nil {
		return nil
	} else if err != nil {
		return err
	}
	location, err := detector.Locate(s.Location, name, isCapture)
	if err != nil {
		return refusal.Errorf("%w", err)
	}
	// The last window is still to be decided after an interrupt.
	f := &following{Live: l, work: detector.Follow(context.WithoutCancel(ctx), location), location: location}
	f.connect(name, isCapture)
	if isCapture {
		l.Say(detector.Ignores()...)
	}
	ticking, stopTicking := context.WithCancel(ctx)
	var ticker sync.WaitGroup
	ticker.Go(func() { f.tick(ticking) })
	defer stopTicking()

	notes, err := f.read(ctx, detector, name, stream, isCapture)
	stopTicking()
	ticker.Wait()
	if f.work.Finish(); ctx.Err() != nil {
		err = nil
	}
	if l.Say(notes...); f.windows > 0 || err == nil {
		l.Say(fmt.Sprintf("%s finds %s in %s.", s.Detector.Name, report.Count(f.incidents, "incident"), report.Count(f.windows, "window")))
	}
	return cmp.Or(err, f.failure)
}

func (f *following) connect(name string, isCapture bool) {
	data := testbed.Tables
	if isCapture {
		data = testbed.Captures
	}
	f.work.OnWindow = func(w fusion.Window) {
		if f.windows++; f.Window != nil && f.failure == nil {
			f.failure = f.Window(Decided{Scenario: name, Window: w}.line(string(data)))
		}
	}
	f.work.OnIncident = func(incident detect.Incident, open bool) {
		status := closed
		if open && !f.isOpen {
			f.incidents++
		}
		if f.isOpen = open; open {
			status = opened
		}
		if f.failure == nil {
			f.failure = f.Write(Line{found{Incident: incident, number: f.incidents, scenario: name}.line(), status})
		}
	}
}

func (f *following) read(ctx context.Context, detector *detect.Detector, name string, stream io.Reader, isCapture bool) (notes []string, _ error) {
	if isCapture {
		summary, err := capture.ReadAll(ctx, name, stream, func(m *traffic.Message) error { return f.take(m.Time, func() { f.work.Message(m) }) })
		return summary.Notes, err
	}
	return testbedfile.TableFollower{
		Dates: detector.Dates, Signals: detector.Signals(f.location),
		Say: func(note string) {
			f.Lock()
			defer f.Unlock()
			f.Say(note)
		},
		Columns: func(names []string) error {
			f.Lock()
			defer f.Unlock()
			leftOut, err := f.work.Columns(names)
			f.Say(leftOut.Notes()...)
			return err
		},
		Row: func(at int64, values []float64) error { return f.take(at, func() { f.work.Row(at, values) }) },
	}.Follow(ctx, name, stream)
}

// take sets the clock, and does something with the detector.
func (f *following) take(at int64, do func()) (err error) {
	defer halt.Catch(&err)
	f.Lock()
	defer f.Unlock()
	f.now = at
	if do(); !f.warned && f.work.LeftOut() != nil {
		f.warned = true
		f.Say(f.work.LeftOut().Notes()...)
	}
	return f.failure
}

func (f *following) tick(ctx context.Context) {
	peek := func() {
		f.Lock()
		defer f.Unlock()
		defer halt.Catch(&f.failure)
		f.work.Peek(f.now)
		f.now += int64(peekEvery)
	}
	for ticks := time.Tick(peekEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			peek()
		}
	}
}
