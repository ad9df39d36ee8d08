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
	// OnWindow takes each window once it is decided, and OnIncident each incident as it opens and as it closes.
	OnWindow   func(fusion.Window)
	OnIncident func(incident Incident, open bool)

	settings fusion.Settings
	ratings  map[string]*fusion.Rating
	fuser    *fusion.Fuser
	gatherer gatherer
	// early is an incident that was reported before its first window was decided.
	early *Incident
}

// Follow returns the live use of a detector at a location that Locate gave.
func (d *Detector) Follow(ctx context.Context, location string) *Live {
	l := &Live{settings: d.Fuse, ratings: map[string]*fusion.Rating{}}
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
	}
	open := l.gatherer.open
	if open != nil {
		o.explain(open)
	}
	switch {
	case open != nil && open.Windows == 1 && l.early == nil:
		l.OnIncident(*open, true)
	case open == nil && l.early != nil:
		l.OnIncident(*l.early, false)
	}
	l.early = nil
}

// Peek reports the incident that the window at hand opens, without waiting for a later window to begin. The data's clock stands at now.
func (l *Live) Peek(now int64) {
	if l.early != nil || l.gatherer.open != nil {
		return
	}
	o, found := l.peek(now)
	if !found {
		return
	}
	var g gatherer
	l.newFuser(l.fuser.State()).Step(&o.Window)
	if g.add(o.Window, l.settings, o.causes); g.open != nil {
		o.explain(g.open)
		l.early = g.open
		l.OnIncident(*g.open, true)
	}
}

// Finish decides the last window, and closes any incident.
func (l *Live) Finish() {
	l.Flush()
	for _, closed := range l.gatherer.close() {
		l.OnIncident(closed, false)
	}
}
