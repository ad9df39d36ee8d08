package learning

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"credence/internal/bayes/learn"
	"credence/internal/episode"
	"credence/internal/episode/simulate"
	"credence/internal/experiment"
	"credence/internal/format/alertlog"
	"credence/internal/format/samplefile"
	"credence/internal/pipelines/logfiles"
	"credence/internal/refusal"
	"credence/internal/report"
)

// Reading is the part of a spec that says how logs are read.
type Reading struct {
	Networks string `json:"networks" group:"More about the logs" label:"Several logs are" help:"Alerts of different networks are never linked, but teach one graph."`
	Node     string `json:"node" group:"More about the logs" label:"A node is" help:"The host is an alert's target."`

	Names experiment.Input `json:"names" group:"More about the logs" label:"Names for nodes" help:"A table with node, and any of signature, class, host and sensor."`
	Links experiment.Input `json:"links" group:"More about the logs" label:"Neighbouring hosts" help:"A table from,to. It links alerts that name no source."`

	logfiles.Hints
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

// maxAlerts limits the alerts of all logs together.
const maxAlerts = 20_000_000

// logReader gathers the alerts of a spec's logs.
type logReader struct {
	Reading
	options alertlog.Options
	namer   *nodeNamer
	links   [][2]string
	log     episode.Log
	files   []logfiles.File
	notes   []string
}

func (r Reading) newLogReader(ctx context.Context, env experiment.Env) (reader *logReader, err error) {
	reader = &logReader{Reading: r, namer: newNodeNamer(r.Node)}
	if reader.options, err = r.Options(); err != nil {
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
	log := r.begin(name)
	notes, err := log.Read(ctx, file, r.options, func(alert alertlog.Alert) error {
		switch r.add(log, alert); {
		case r.log.Alerts() > maxAlerts:
			return fmt.Errorf("%s: the logs hold more than the limit of %s alerts", name, report.Thousands(maxAlerts))
		case r.log.Nodes() > learn.MaxNodes:
			return fmt.Errorf("%s: the alerts make more than %s nodes, the last of them %.100q; let a node be a class, or name the column that holds the signature",
				name, report.Thousands(learn.MaxNodes), r.namer.latest)
		}
		return nil
	})
	r.notes = append(r.notes, notes...)
	return err
}

func (r *logReader) simulate(seed uint64) {
	log := r.begin("a simulated log")
	for _, a := range simulate.Utility(seed) {
		alert := alertlog.Alert{Time: a.Time, Signature: a.Signature, Source: alertlog.End{Host: a.Source}, Destination: alertlog.End{Host: a.Destination}}
		log.Count(alert)
		r.add(log, alert)
	}
}

func (r *logReader) begin(name string) *logfiles.File {
	r.files = append(r.files, logfiles.New(len(r.files), name))
	return &r.files[len(r.files)-1]
}

func (r *logReader) add(log *logfiles.File, alert alertlog.Alert) {
	for _, node := range r.namer.nodes(alert) {
		r.log.Add(log.Number, logfiles.Seconds(alert), node, alert.Attacker(), alert.Target())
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
			settings.NetworkOf[log.Number], found.alerts = number, found.alerts+log.Alerts
			first, last = min(first, log.First), max(last, log.Last)
		}
		found.networks, found.days = append(found.networks, network.name()), found.days+(last-first)/86400
	}
	if found.alerts == 0 {
		return nil, nil, logfiles.NoAlerts(r.files)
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
