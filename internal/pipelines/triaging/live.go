package triaging

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"credence/internal/experiment"
	"credence/internal/format/alertlog"
	"credence/internal/halt"
	"credence/internal/omission"
	"credence/internal/pipelines/logfiles"
	"credence/internal/refusal"
	"credence/internal/report"
	"credence/internal/triage"
	"credence/internal/words"
)

// Live is where a live log's results go.
type Live struct {
	// Write takes each incident as it opens, as hosts join it, and as it closes.
	Write func(Line) error
	Say   func(lines ...string)
}

// following is the triage of a live log.
type following struct {
	Live
	sync.Mutex
	follower *triage.Follower
	// now counts ticks, not the time of day, so that a stall in writing does not make the waiting alerts late.
	now                       triage.Instant
	incidents, late, lateSaid int
	// lateSensors holds the first few that had late alerts.
	lateSensors []string
	failure     error
}

// Follow triages a live log under a spec of the kind Triage, until it or the context ends. Then it closes the open incidents.
func (l Live) Follow(ctx context.Context, of experiment.Spec, name string, log io.Reader) (err error) {
	defer halt.Catch(&err)
	halt.Raise(experiment.OpenFolders(of))
	s := experiment.SettingsOf[spec](of)
	if s.marked() || len(s.Logs) > 0 {
		return refusal.Errorf("a live log comes alone, without marked attacks; give earlier logs with --history")
	}
	r, stop := reader{options: halt.Must(s.Options()), spellings: spellings{}}, halt.On(ctx)
	history := r.read(ctx, experiment.Env{}, "history", s.History)
	l.Say(r.notes...)

	f := &following{Live: l, now: triage.InstantOf(time.Now())}
	work := triage.New(triage.Settings{FalseAlarms: s.FalseAlarms}, func(i triage.Incident) { f.write(r.spellings.restore(i)) })
	f.follower = work.Follow()
	ticking, stopTicking := context.WithCancel(ctx)
	var ticker sync.WaitGroup
	ticker.Go(func() { f.tick(ticking) })
	defer stopTicking()

	file, first := logfiles.New(0, name), triage.Instant(0)
	r.options.MayBeEmpty = true
	notes, err := file.Read(ctx, log, r.options, func(alert alertlog.Alert) error {
		f.Lock()
		defer f.Unlock()
		if file.Alerts == 1 {
			l.Say(file.Unnamed...)
			first = triage.InstantOf(alert.Time)
			work.ReportFrom(first)
			for earlier := range history.before(stop, first) {
				work.Add(earlier)
			}
			l.Say(history.notBefore(stop, first)...)
		}
		return f.add(r.alertOf(alert, file.Format))
	})
	stopTicking()
	ticker.Wait()
	summary := f.follower.Finish()
	if ctx.Err() != nil {
		err = nil
	}
	if l.Say(notes...); file.Alerts > 0 || err == nil {
		l.Say(append([]string{answer(file.Alerts-summary.Late, f.incidents, summary)}, remarks(summary, first)...)...)
		l.Say(f.lateness()...)
	}
	return cmp.Or(err, f.failure)
}

func (f *following) add(alert triage.Alert) error {
	const maxNamed = 100
	if f.follower.Add(alert, f.now) {
		return f.failure
	}
	if len(f.lateSensors) < maxNamed && !slices.Contains(f.lateSensors, alert.Sensor) {
		f.lateSensors = append(f.lateSensors, alert.Sensor)
	}
	// One message for each tenfold rise, as a log may never end.
	if f.late++; f.late >= 10*f.lateSaid {
		f.lateSaid = f.late
		text := fmt.Sprintf("%s came too late so far, the last from %s at %s", report.Count(f.late, "alert"), alert.Sensor, stamp(alert.Time))
		if ahead := f.follower.Ahead; ahead.Time > alert.Time {
			text += fmt.Sprintf(", when %s had reached %s", ahead.Sensor, stamp(ahead.Time))
		}
		f.Say(text + ".")
	}
	return f.failure
}

func (f *following) lateness() []string {
	why := fmt.Sprintf("too late, as that minute had been decided; keep the sensors' clocks within %s, sort the log, or give it as a file",
		report.Seconds(triage.MaxSkew.Seconds()))
	return omission.List{{What: "alert", Count: f.late, Where: words.ListSome(f.lateSensors, 4), Why: why}}.Notes()
}

func (f *following) write(incident triage.Incident) {
	if !incident.Open {
		f.incidents++
	}
	if f.failure == nil {
		f.failure = f.Write(lineOf(incident))
	}
}

func (f *following) tick(ctx context.Context) {
	for ticks := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			f.Lock()
			f.now += 1000
			f.follower.Tick(f.now, triage.InstantOf(time.Now()))
			f.Unlock()
		}
	}
}
