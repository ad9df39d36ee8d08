// Package logfiles reads the alert logs that a spec names, for every kind that takes them.
package logfiles

import (
	"cmp"
	"context"
	"hash/maphash"
	"io"
	"math"
	"slices"
	"time"

	"credence/internal/format/alertlog"
	"credence/internal/omission"
	"credence/internal/refusal"
)

// Hints is the part of a spec that says what logs leave open.
type Hints struct {
	Columns []string `json:"columns" optional:"true" group:"More about the logs" label:"Columns" help:"Any that are not recognised: time=Seen, signature=Rule"`
	Year    string   `json:"year" group:"More about the logs" label:"Year" help:"That of the first alert, for logs that state none."`
	Zone    string   `json:"zone" group:"More about the logs" label:"Time zone" help:"For logs that state none, such as UTC-5 or Europe/Prague."`
}

// Options returns the hints for a reader, which assumes the clock that they too leave open.
func (h Hints) Options() (options alertlog.Options, err error) {
	options.AssumeClock = true
	if options.Columns, err = alertlog.ParseColumns(h.Columns); err != nil {
		return options, refusal.Field("columns", "%w", err)
	}
	if h.Zone != "" {
		if options.Clock.Zone, err = alertlog.ParseZone(h.Zone); err != nil {
			return options, refusal.Field("zone", "%w", err)
		}
	}
	if h.Year != "" {
		year, err := time.Parse("2006", h.Year)
		if err != nil {
			return options, refusal.Field("year", "%q is not a year such as 2024", h.Year)
		}
		options.Clock.Year = year.Year()
	}
	return options, nil
}

// File is what is known of one log.
type File struct {
	// Number is its place among a spec's logs.
	Number       int
	Name, Format string
	Alerts       int
	// First and Last are Unix seconds.
	First, Last float64
	// Assumed is set if its year or zone was.
	Assumed bool
	// Unnamed holds any note on a host or sensor column that may have gone unrecognised, from the first alert on.
	Unnamed []string
	// Fingerprint is the same for logs with the same alerts.
	Fingerprint uint64
}

// New returns a log without alerts.
func New(number int, name string) File {
	return File{Number: number, Name: name, First: math.Inf(1), Last: math.Inf(-1)}
}

// Seconds returns an alert's Unix time.
func Seconds(alert alertlog.Alert) float64 { return float64(alert.Time.UnixMicro()) / 1e6 }

var fingerprintSeed = maphash.MakeSeed()

// Count adds an alert.
func (f *File) Count(alert alertlog.Alert) {
	type identity struct {
		at                   float64
		name, source, target string
	}
	at := Seconds(alert)
	f.Alerts, f.First, f.Last = f.Alerts+1, min(f.First, at), max(f.Last, at)
	f.Fingerprint += maphash.Comparable(fingerprintSeed, identity{at, alert.Name(), alert.Attacker(), alert.Target()})
}

// Read counts and visits the log's alerts. Its notes say what was left out or assumed, even with an error.
func (f *File) Read(ctx context.Context, content io.Reader, options alertlog.Options, visit func(alertlog.Alert) error) (notes []string, err error) {
	reader, err := alertlog.Open(ctx, f.Name, content, options)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	if f.Format = reader.Format(); reader.Unnamed() != "" {
		f.Unnamed = []string{f.Name + ": " + reader.Unnamed()}
	}
	for alert, fault := range reader.All() {
		if err = fault; err == nil {
			f.Count(alert)
			err = visit(alert)
		}
		if err != nil {
			break
		}
	}
	f.Assumed = reader.AssumedClock()
	for _, note := range reader.Notes() {
		notes = append(notes, f.Name+": "+note)
	}
	return notes, err
}

// Distinct returns logs in an order that does not depend on theirs. It leaves out
// the empty ones, and copies, which would double the evidence.
func Distinct(files []File) (distinct []File, notes []string) {
	sorted := slices.SortedFunc(slices.Values(files), func(a, b File) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.First, b.First), cmp.Compare(a.Last, b.Last), a.Alerts-b.Alerts)
	})
	for _, log := range sorted {
		if twin := slices.IndexFunc(distinct, func(f File) bool { return f.Fingerprint == log.Fingerprint }); log.Alerts == 0 {
			notes = append(notes, log.Name+" holds no alerts.")
		} else if twin >= 0 {
			notes = append(notes, omission.Of("log", log.Name, "it holds the same alerts as "+distinct[twin].Name).String())
		} else {
			distinct = append(distinct, log)
		}
	}
	return distinct, notes
}

// CheckClocks refuses one network's logs if the clock of some is assumed, and that of others is not.
func CheckClocks(files []File) error {
	assumed := slices.IndexFunc(files, func(log File) bool { return log.Assumed })
	if stated := slices.IndexFunc(files, func(log File) bool { return !log.Assumed }); assumed >= 0 && stated >= 0 {
		return refusal.Field("logs", "%s does not state its year or its time zone; give both, so that its alerts line up with those of %s",
			files[assumed].Name, files[stated].Name)
	}
	return nil
}

// NoAlerts refuses logs that are all empty.
func NoAlerts(files []File) error {
	if len(files) == 1 {
		return refusal.Field("logs", "%s holds no alerts", files[0].Name)
	}
	return refusal.Field("logs", "each of the logs holds no alerts")
}
