package detect

import (
	"context"
	"slices"

	"credence/internal/baseline"
	"credence/internal/fusion"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/omission"
	"credence/internal/traffic"
)

// observer scores one location's windows.
type observer interface {
	Columns(names []string) (omission.List, error)
	Row(at int64, values []float64)
	Message(*traffic.Message)
	// peek returns the window at hand, if it shows anything by a time on the data's clock.
	peek(now int64) (observation, bool)
	Flush()
	// LeftOut returns what the data so far keeps it from judging.
	LeftOut() omission.List
}

// observation is a window's sources, and what explains an incident after the window has joined it.
type observation struct {
	fusion.Window
	causes  func(fusion.Window) []cause
	explain func(*Incident)
}

// Live applies a detector to one location's rows or messages, one at a time. Its methods raise the errors of its models.
type Live struct {
	observer
	// OnWindow takes each window once it is decided, and OnIncident each incident as it opens, as a cause or a host joins it, and as it closes.
	OnWindow   func(fusion.Window)
	OnIncident func(incident Incident, open bool)

	settings fusion.Settings
	ratings  map[string]*fusion.Rating
	fuser    *fusion.Fuser
	gatherer gatherer
	// announced is the incident that is reported as open, perhaps before its window was decided.
	announced *Incident
}

// Follow returns the live use of a detector at a location that Locate gave.
func (d *Detector) Follow(ctx context.Context, location string) *Live {
	l := &Live{settings: d.Fuse, ratings: map[string]*fusion.Rating{}, gatherer: d.newGatherer()}
	if d.Baseline != nil {
		site := d.Baseline.Sites[slices.Index(locationsOf(d.Baseline.Sites), location)]
		o := &siteObserver{site: site, views: d.viewCount()}
		l.observer, o.Watcher = o, site.Watch(d.Baseline.Window, func(r baseline.Reading) { l.decide(o.observation(r)) })
		for _, view := range site.Views() {
			l.ratings[sourceName(site, view)] = &baseline.Rating
		}
	} else {
		o := &modelObserver{ctx: ctx, window: d.Fuse.Window, only: d.Protocol(), decide: l.decide}
		o.sources = lists.Where(d.Sources, func(t Trained) bool { return !t.Log && !t.ReadyMade && fusion.LocationOf(t.Name) == location })
		for _, source := range o.sources {
			l.ratings[source.Name] = source.Rating
		}
		l.observer = o
	}
	l.fuser = l.newFuser(fusion.State{})
	return l
}

func (l *Live) newFuser(from fusion.State) *fusion.Fuser {
	fuser := halt.Must(fusion.NewFuser(l.settings, from))
	for name, rating := range l.ratings {
		fuser.Rate(name, rating)
	}
	return fuser
}

func (l *Live) decide(o observation) {
	l.fuser.Step(&o.Window)
	l.OnWindow(o.Window)
	for _, closed := range l.gatherer.add(o.Window, l.settings, o.causes) {
		l.OnIncident(closed, false)
		l.announced = nil
	}
	if open := l.gatherer.open; open != nil {
		o.explain(open)
		l.announce(*open)
	} else if l.announced != nil {
		l.OnIncident(*l.announced, false)
		l.announced = nil
	}
}

// announce reports an open incident if it is new, or has a cause or a host that is.
func (l *Live) announce(open Incident) {
	if before := l.announced; before != nil && !open.addsTo(before) {
		return
	}
	open.Hosts, open.story.told = slices.Clone(open.Hosts), slices.Clone(open.story.told)
	l.announced = &open
	l.OnIncident(open, true)
}

// addsTo is false for a classifier's incident, whose hosts are only those of its strongest window.
func (i *Incident) addsTo(before *Incident) bool {
	return !i.lead.scored && slices.ContainsFunc(i.Hosts, func(host string) bool { return !slices.Contains(before.Hosts, host) }) ||
		slices.ContainsFunc(i.story.told, func(now chapter) bool {
			return !slices.ContainsFunc(before.story.told, func(then chapter) bool { return then.key() == now.key() })
		})
}

// Peek reports what the window at hand opens or adds, without waiting for a later window to begin. The data's clock stands at now.
func (l *Live) Peek(now int64) {
	if l.announced != nil && l.announced.lead.scored {
		return
	}
	o, found := l.peek(now)
	if !found {
		return
	}
	g := l.gatherer.clone()
	l.newFuser(l.fuser.State()).Step(&o.Window)
	if closed := g.add(o.Window, l.settings, o.causes); closed == nil && g.open != nil {
		o.explain(g.open)
		l.announce(*g.open)
	}
}

// Finish decides the last window, and closes any incident.
func (l *Live) Finish() {
	l.Flush()
	for _, closed := range l.gatherer.close() {
		l.OnIncident(closed, false)
	}
}
