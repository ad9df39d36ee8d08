package triaging

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"credence/internal/experiment"
	"credence/internal/format/alertlog"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/memo"
	"credence/internal/omission"
	"credence/internal/pipelines/logfiles"
	"credence/internal/refusal"
	"credence/internal/report"
	"credence/internal/triage"
	"credence/internal/triage/simulate"
	"credence/internal/words"
)

// The limits on the logs of one field: their alerts, and their different signatures and hosts.
const maxAlerts, maxNames = 100_000_000, 2_000_000

// logs are those of one field, in time order. They never change.
type logs []*triage.Log

// before yields the alerts before an instant, which are history.
func (l logs) before(stop halt.Signal, first triage.Instant) iter.Seq[triage.Alert] {
	return func(yield func(triage.Alert) bool) {
		triage.Merge(stop, l...)(func(alert triage.Alert) bool { return alert.Time < first && yield(alert) })
	}
}

// notBefore words the alerts that before leaves out.
func (l logs) notBefore(stop halt.Signal, first triage.Instant) []string {
	count := 0
	for _, log := range l {
		count += log.Len()
	}
	for range l.before(stop, first) {
		count--
	}
	return omission.List{{What: "alert", Count: count, Where: "the earlier logs", Why: "not before the first alert to triage"}}.Notes()
}

// inputs is what a spec's files hold.
type inputs struct {
	logs, history logs
	attacks       []triage.Attack
	notes         []string
	spellings     spellings
	census
}

var inputFiles = memo.Inputs[string, *inputs](2)

// read reads the files once for all trials.
func (s spec) read(ctx context.Context, env experiment.Env) (*inputs, error) {
	switch {
	case !s.Simulated && len(s.Logs) == 0:
		return nil, refusal.Field("logs", "give alert logs, or try the simulated one")
	case s.Simulated && (len(s.Logs)+len(s.History) > 0 || s.Attacks.Given()):
		return nil, refusal.Field("simulated", "the simulated log takes no files; switch it off to use yours")
	}
	key := fmt.Sprintf("%q %q %q %q", s.Logs, s.History, s.Attacks, s.Hints)
	if s.Simulated {
		key += fmt.Sprint(s.Seed)
	}
	return inputFiles.Get(ctx, key, func(ctx context.Context) (in *inputs, err error) {
		defer halt.Catch(&err)
		if s.Simulated {
			in = simulated(s.Seed)
		} else {
			in = s.readFiles(ctx, env)
		}
		in.census = takeCensus(triage.Merge(halt.On(ctx), in.logs...))
		in.notes = append(in.notes, in.history.notBefore(halt.On(ctx), in.overview.First)...)
		return in, in.checkAttacks(s.Attacks)
	})
}

func simulated(seed uint64) *inputs {
	alerts, attacks := simulate.Utility(seed)
	log := new(triage.Log)
	for _, alert := range alerts {
		log.Add(alert)
	}
	log.Seal()
	return &inputs{logs: logs{log}, attacks: attacks}
}

func (s spec) readFiles(ctx context.Context, env experiment.Env) *inputs {
	r := reader{options: halt.Must(s.Options()), spellings: spellings{}}
	in := &inputs{logs: r.read(ctx, env, "logs", s.Logs)}
	if len(in.logs) == 0 {
		halt.Raise(logfiles.NoAlerts(r.files))
	}
	in.history = r.read(ctx, env, "history", s.History)
	in.notes, in.spellings = r.notes, r.spellings
	halt.Raise(logfiles.CheckClocks(lists.Where(r.files, func(f logfiles.File) bool { return f.Alerts > 0 })))
	halt.Raise(env.Read(ctx, "attacks", s.Attacks, func(name string, file io.Reader) error {
		marks, err := alertlog.ReadMarks(ctx, name, file, r.options.Clock.Zone)
		if own := s.marksOfLogs(marks); len(own) < len(marks) {
			others := omission.List{{What: "attack", Count: len(marks) - len(own), Where: name, Why: "no log is named after the scenario"}}
			marks, in.notes = own, append(in.notes, others.Notes()...)
		}
		in.attacks = lists.Map(marks, func(m alertlog.Mark) triage.Attack {
			return triage.Attack{Start: triage.InstantOf(m.Start), End: triage.InstantOf(m.End), Hosts: lists.Map(m.Hosts, strings.ToLower)}
		})
		return err
	}))
	return in
}

// marksOfLogs drops the marks of other scenarios, if each log is named after one.
func (s spec) marksOfLogs(marks []alertlog.Mark) []alertlog.Mark {
	isOf := func(m alertlog.Mark, log experiment.Input) bool {
		// A scenario called 1 is in too many names.
		return len(m.Scenario) > 2 && strings.Contains(words.Key(log.Name), words.Key(m.Scenario))
	}
	for _, log := range s.Logs {
		if !slices.ContainsFunc(marks, func(m alertlog.Mark) bool { return isOf(m, log) }) {
			return marks
		}
	}
	return lists.Where(marks, func(m alertlog.Mark) bool {
		return m.Scenario == "" || slices.ContainsFunc(s.Logs, func(log experiment.Input) bool { return isOf(m, log) })
	})
}

// checkAttacks sorts the attacks, and leaves out those that no method could find.
func (in *inputs) checkAttacks(file experiment.Input) error {
	given := len(in.attacks)
	in.attacks = slices.DeleteFunc(in.attacks, func(a triage.Attack) bool { return a.End < in.overview.First || a.Start > in.overview.Last })
	slices.SortStableFunc(in.attacks, func(a, b triage.Attack) int { return cmp.Compare(a.Start, b.Start) })
	if given > 0 && len(in.attacks) == 0 {
		return refusal.Field("attacks", "%s: no attack falls within the logs, from %s to %s", file.Name, stamp(in.overview.First), stamp(in.overview.Last))
	}
	var unknown []string
	for _, attack := range in.attacks {
		unknown = append(unknown, lists.Where(attack.Hosts, func(host string) bool {
			return !slices.ContainsFunc(in.logs, func(log *triage.Log) bool { return log.Has(host) })
		})...)
	}
	in.notes = append(in.notes, omission.List{
		{What: "attack", Count: given - len(in.attacks), Where: file.Name, Why: "outside the time of the logs"},
		{What: "host", Names: lists.Distinct(unknown), Where: file.Name, Why: "no alert has that name, so no attack can be found there"},
	}.Notes()...)
	return nil
}

// reader reads a spec's logs.
type reader struct {
	options   alertlog.Options
	files     []logfiles.File
	notes     []string
	spellings spellings
}

func (r *reader) read(ctx context.Context, env experiment.Env, field string, given []experiment.Input) (distinct logs) {
	var all logs
	var files []logfiles.File
	alerts, names := 0, 0
	for i, input := range given {
		log, file := new(triage.Log), logfiles.New(i, input.Name)
		halt.Raise(env.Read(ctx, field, input, func(name string, content io.Reader) error {
			notes, err := file.Read(ctx, content, r.options, func(alert alertlog.Alert) error {
				if log.Add(r.alertOf(alert, file.Format)); alerts+log.Len() > maxAlerts || names+log.Names() > maxNames {
					return fmt.Errorf("%s: the logs hold more than the limit of %s alerts, or of %s signatures and hosts; send them through standard input",
						name, report.Thousands(maxAlerts), report.Thousands(maxNames))
				}
				return nil
			})
			r.notes = slices.Concat(r.notes, file.Unnamed, notes)
			return err
		}))
		log.Seal()
		all, files, alerts, names = append(all, log), append(files, file), alerts+log.Len(), names+log.Names()
	}
	kept, notes := logfiles.Distinct(files)
	r.files, r.notes = append(r.files, files...), append(r.notes, notes...)
	return lists.Map(kept, func(f logfiles.File) *triage.Log { return all[f.Number] })
}

// alertOf takes a log's format for the sensor of an alert that names none.
func (r *reader) alertOf(a alertlog.Alert, format string) triage.Alert {
	source, target := r.spellings.fold(a.Attacker()), r.spellings.fold(a.Target())
	return triage.Alert{Time: triage.InstantOf(a.Time), Sensor: cmp.Or(a.Sensor, format), Signature: a.Name(), Source: source, Target: target}
}
