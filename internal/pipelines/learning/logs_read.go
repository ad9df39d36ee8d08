package learning

import (
	"context"
	"fmt"
	"hash/maphash"
	"io"
	"math"
	"slices"
	"time"

	"credence/internal/bayes/learn"
	"credence/internal/episode"
	"credence/internal/episode/simulate"
	"credence/internal/experiment"
	"credence/internal/format/alertlog"
	"credence/internal/format/samplefile"
	"credence/internal/refusal"
	"credence/internal/report"
)

// Reading is the part of a spec that says how logs are read.
type Reading struct {
	Networks string `json:"networks" group:"More about the logs" label:"Several logs are" help:"Alerts of different networks are never linked, but teach one graph."`
	Node     string `json:"node" group:"More about the logs" label:"A node is" help:"The host is an alert's target."`

	Names experiment.Input `json:"names" group:"More about the logs" label:"Names for nodes" help:"A table with node, and any of signature, class, host and sensor."`
	Links experiment.Input `json:"links" group:"More about the logs" label:"Neighbouring hosts" help:"A table from,to. It links alerts that name no source."`

	Columns []string `json:"columns" optional:"true" group:"More about the logs" label:"Columns" help:"Any that are not recognised: time=Seen, signature=Rule"`
	Year    string   `json:"year" group:"More about the logs" label:"Year" help:"That of the first alert, for logs that state none."`
	Zone    string   `json:"zone" group:"More about the logs" label:"Time zone" help:"For logs that state none, such as UTC-5 or Europe/Prague."`
}

// unused refuses what was said of logs, where the data is a table of samples.
func (r Reading) unused() error {
	for _, field := range []struct {
		name string
		set  bool
	}{{"node", r.Node != bySignature}, {"names", r.Names.Given()}, {"links", r.Links.Given()}} {
		if field.set {
			return refusal.Field(field.name, "this is for alert logs, and the data is a table of samples")
		}
	}
	return nil
}

func (r Reading) options() (options alertlog.Options, err error) {
	options.AssumeClock = true
	if options.Columns, err = alertlog.ParseColumns(r.Columns); err != nil {
		return options, refusal.Field("columns", "%w", err)
	}
	if r.Zone != "" {
		if options.Clock.Zone, err = alertlog.ParseZone(r.Zone); err != nil {
			return options, refusal.Field("zone", "%w", err)
		}
	}
	if r.Year != "" {
		year, err := time.Parse("2006", r.Year)
		if err != nil {
			return options, refusal.Field("year", "%q is not a year such as 2024", r.Year)
		}
		options.Clock.Year = year.Year()
	}
	return options, nil
}

// maxAlerts limits the alerts of all logs together.
const maxAlerts = 20_000_000

// logFile is what is known of one log once it is read.
type logFile struct {
	number       int
	name, format string
	alerts       int
	first, last  float64
	// assumed is set if its year or zone was.
	assumed bool
	// fingerprint is the same for logs with the same alerts.
	fingerprint uint64
}

// logReader gathers the alerts of a spec's logs.
type logReader struct {
	Reading
	options alertlog.Options
	namer   *nodeNamer
	links   [][2]string
	log     episode.Log
	files   []logFile
	notes   []string
}

func (r Reading) newLogReader(ctx context.Context, env experiment.Env) (reader *logReader, err error) {
	reader = &logReader{Reading: r, namer: newNodeNamer(r.Node)}
	if reader.options, err = r.options(); err != nil {
		return nil, err
	}
	if err := env.Read(ctx, "names", r.Names, reader.namer.readNames); err != nil {
		return nil, err
	}
	reader.links, err = r.readLinks(ctx, env)
	return reader, err
}

func (r Reading) readLinks(ctx context.Context, env experiment.Env) (links [][2]string, err error) {
	err = env.Read(ctx, "links", r.Links, func(name string, file io.Reader) error {
		edges, err := samplefile.ReadEdges(ctx, name, file)
		for _, edge := range edges {
			links = append(links, [2]string{alertlog.ParseHost(edge.From), alertlog.ParseHost(edge.To)})
		}
		return err
	})
	return links, err
}

func (r *logReader) read(ctx context.Context, name string, file io.Reader) error {
	alerts, err := alertlog.Open(ctx, name, file, r.options)
	if err != nil {
		return err
	}
	defer alerts.Close()
	log := r.begin(name, alerts.Format())
	for alert, err := range alerts.All() {
		if err != nil {
			return err
		}
		switch r.add(log, alert); {
		case r.log.Alerts() > maxAlerts:
			return fmt.Errorf("%s: the logs hold more than the limit of %s alerts", name, report.Thousands(maxAlerts))
		case r.log.Nodes() > learn.MaxNodes:
			return fmt.Errorf("%s: the alerts make more than %s nodes, the last of them %.100q; let a node be a class, or name the column that holds the signature",
				name, report.Thousands(learn.MaxNodes), r.namer.latest)
		}
	}
	log.assumed = alerts.AssumedClock()
	for _, note := range alerts.Notes() {
		r.notes = append(r.notes, name+": "+note)
	}
	return nil
}

func (r *logReader) simulate(seed uint64) {
	log := r.begin("a simulated log", "")
	for _, a := range simulate.Utility(seed) {
		r.add(log, alertlog.Alert{Time: a.Time, Signature: a.Signature, Source: alertlog.End{Host: a.Source}, Destination: alertlog.End{Host: a.Destination}})
	}
}

func (r *logReader) begin(name, format string) *logFile {
	r.files = append(r.files, logFile{number: len(r.files), name: name, format: format, first: math.Inf(1), last: math.Inf(-1)})
	return &r.files[len(r.files)-1]
}

var fingerprintSeed = maphash.MakeSeed()

func (r *logReader) add(log *logFile, alert alertlog.Alert) {
	type identity struct {
		at                   float64
		name, source, target string
	}
	at, source, target := float64(alert.Time.UnixMicro())/1e6, alert.Attacker(), alert.Target()
	log.alerts, log.first, log.last = log.alerts+1, min(log.first, at), max(log.last, at)
	log.fingerprint += maphash.Comparable(fingerprintSeed, identity{at, alert.Name(), source, target})
	for _, node := range r.namer.nodes(alert) {
		r.log.Add(log.number, at, node, source, target)
	}
}

// logs is the episodes of a spec's logs. It never changes.
type logs struct {
	episode.Index
	// networks names each network by its logs.
	networks []string
	alerts   int
	// days is how long the networks were watched, in all.
	days  float64
	namer *nodeNamer
}

func (r *logReader) finish(ctx context.Context) (*logs, []string, error) {
	networks, notes, err := groupLogs(r.files, r.Networks)
	if err != nil {
		return nil, nil, err
	}
	found := &logs{namer: r.namer}
	settings := episode.Settings{NetworkOf: slices.Repeat([]int{-1}, len(r.files)), Links: r.links, AcrossHosts: r.namer.acrossHosts()}
	for number, network := range networks {
		first, last := math.Inf(1), math.Inf(-1)
		for _, log := range network {
			settings.NetworkOf[log.number], found.alerts = number, found.alerts+log.alerts
			first, last = min(first, log.first), max(last, log.last)
		}
		found.networks, found.days = append(found.networks, network.name()), found.days+(last-first)/86400
	}
	if found.alerts == 0 && len(r.files) == 1 {
		return nil, nil, refusal.Field("logs", "%s holds no alerts", r.files[0].name)
	} else if found.alerts == 0 {
		return nil, nil, refusal.Field("logs", "each of the logs holds no alerts")
	}
	set, err := r.log.Episodes(ctx, settings)
	if err != nil {
		return nil, nil, err
	}
	found.Index = set.Index()
	return found, slices.Concat(notes, r.namer.notes(), r.linkNotes(set), r.notes), nil
}

func (r *logReader) linkNotes(set *episode.Set) (notes []string) {
	used := 0
	for _, neighbours := range set.Neighbours {
		used += len(neighbours)
	}
	sourceless := slices.ContainsFunc(set.Episodes, func(e episode.Episode) bool { return e.Steps[0].Source == 0 })
	switch {
	case len(r.links) > 0 && used == 0:
		notes = append(notes, r.Links.Name+": no link joins two hosts of the logs, so none is used.")
	case len(r.links) > 0 && !sourceless:
		notes = append(notes, r.Links.Name+": the links are not used, as the alerts name their sources.")
	case used/2 < len(r.links):
		notes = append(notes, fmt.Sprintf("%s: %s of %s repeat another, or name a host without alerts.",
			r.Links.Name, report.Thousands(len(r.links)-used/2), report.Count(len(r.links), "link")))
	}
	if set.ByTime {
		notes = append(notes, "No source or link leads from one host to another, so time alone links the alerts.")
	}
	return notes
}
