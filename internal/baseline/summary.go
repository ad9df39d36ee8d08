package baseline

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"credence/internal/lists"
	"credence/internal/omission"
	"credence/internal/words"
)

// unsettledWords says what raises no alarm if facts of a kind never settled.
var unsettledWords = [kindCount]string{
	asks: "a new client", commands: "a new commander", meets: "a new pair of hosts", uses: "a new function", controls: "a command to a new device",
	writes: "a write to a new point", reads: "a new range of points", serves: "a new port", leaves: "a new public address", bears: "a new MAC address",
}

// Summary returns the rows or windows that a view was learned from, and what it knows.
func (s Site) Summary(view View) (learnedFrom int, knows string) {
	switch view {
	case Limits:
		return s.Signals.Rows, s.Signals.limitsSummary()
	case Relations:
		related := 0
		for _, group := range s.Signals.Groups {
			related += len(group.Members)
		}
		return s.Signals.Rows, fmt.Sprintf("How each of %s follows from the others and from the row before.", counted(related, "varying signal"))
	case Talk:
		t := s.Traffic
		knows = fmt.Sprintf("%s of hosts, %s and %s.",
			counted(t.count(meets)+t.count(leaves), "pair"), counted(t.count(asks), "client"), counted(t.count(writes), "written point"))
		return t.Windows, knows
	case Pace:
		return s.Traffic.Windows, fmt.Sprintf("How much is sent on each of %s.", counted(len(s.Traffic.Links), "link"))
	}
	timed := lists.Where(s.Traffic.Links, func(l LinkNorm) bool { return l.Delay.Limit > 0 })
	knows = fmt.Sprintf("%s of a host and a MAC address, and response times on %s.", counted(s.Traffic.count(bears), "pair"), counted(len(timed), "link"))
	return s.Traffic.Windows, knows
}

func (s *Signals) limitsSummary() string {
	text := fmt.Sprintf("The range and steps of %s.", counted(len(s.List), "signal"))
	add := func(title string, is func(Signal) bool) {
		if some := lists.Where(s.List, is); some != nil {
			text += fmt.Sprintf(" %s: %s.", title, words.ListSome(lists.Map(some, func(x Signal) string { return x.Title }), 5))
		}
	}
	add("Constant", func(x Signal) bool { return x.Deviation == 0 && !x.Counts })
	add("Counters, and so judged by their increase", func(x Signal) bool { return x.Counts })
	add("Drifting, and so held against their recent means", func(x Signal) bool { return x.Drifts })
	return text
}

func (t *Traffic) count(kind FactKind) int {
	return len(lists.Where(t.Facts, func(f Fact) bool { return f.Kind == kind }))
}

// Ignores says what raises no alarm in a view, though a reader would expect it to. It is "" for nothing.
func (s Site) Ignores(view View) string {
	if s.Traffic == nil {
		return ""
	}
	sentences := s.Traffic.Excess.of(view, fmt.Sprintf("the location %q", s.Location)).Notes()
	if view != Talk && view != Path {
		return strings.Join(sentences, " ")
	}
	if unsettled := lists.Where(s.Traffic.Unsettled, func(kind FactKind) bool { return (kind == bears) == (view == Path) }); unsettled != nil {
		sentences = append(sentences, fmt.Sprintf("At the location %q, these raise no alarm: %s. They kept turning up in the normal data.",
			s.Location, strings.Join(lists.Map(unsettled, func(kind FactKind) string { return unsettledWords[kind] }), ", ")))
	}
	if free := lists.Where(s.Traffic.Written, func(w Written) bool { return !w.isJudged() }); free != nil && view == Talk {
		sentences = append(sentences, fmt.Sprintf("At the location %q, no value raises an alarm for %s that had fewer than %d writes, or only rose.",
			s.Location, counted(len(free), "set-point"), minWrites))
	}
	return strings.Join(sentences, " ")
}

// of words what a view did not learn from.
func (e Excess) of(view View, where string) omission.List {
	first := func(limit int, what string) string {
		return fmt.Sprintf("only the first %s %s are judged; give the site's parts as locations of their own", humanize.Comma(int64(limit)), what)
	}
	late := fmt.Sprintf("their points' values came after the limit of %s; a longer window covers more time", humanize.Comma(maxValues))
	return [viewCount]omission.List{
		Limits: {
			{What: "normal reading", Count: e.Readings, Where: where, Why: first(maxPoints, "points")},
			{What: "normal window", Count: e.Windows, Where: where, Why: late},
		},
		Talk: {{What: "normal write", Count: e.Writes, Where: where, Why: first(maxPoints, "set-points")}},
		Pace: {{What: "normal message", Count: e.Messages, Where: where, Why: first(maxLinks, "links")}},
	}[view]
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
