package baseline

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"credence/internal/traffic"
)

// minWrites are needed to judge the values that are written to a point.
const minWrites = 16

// Written is the range of the values that a set-point was given.
type Written struct {
	Host   netip.Addr `json:"host"`
	Unit   uint16     `json:"unit"`
	Index  uint32     `json:"index"`
	Writes int        `json:"writes"`
	Seen   [2]float64 `json:"seen"`
	// Counts marks a value that only rose, as a heartbeat or a clock does. It will leave its range.
	Counts bool `json:"counts,omitempty"`
}

func (w Written) isJudged() bool { return w.Writes >= minWrites && !w.Counts }

func eachWrite(m *traffic.Message, visit func(pointKey, *traffic.Point)) {
	for i := 0; m.Role == traffic.Request && m.Function.Commands && i < len(m.Points); i++ {
		if p := &m.Points[i]; p.Kind == traffic.SetPoint {
			visit(pointKey{m.Dst.Addr(), m.DstUnit, p.Kind, p.Index}, p)
		}
	}
}

type writePast struct {
	Written
	latest       float64
	rises, falls int
}

type writeLearner struct {
	past   map[pointKey]*writePast
	excess *Excess
}

func (l writeLearner) add(key pointKey, p *traffic.Point) {
	past := l.past[key]
	switch {
	case !isValue(p.Value):
		return
	case past == nil && len(l.past) == maxPoints:
		l.excess.Writes++
		return
	case past == nil:
		past = &writePast{Written: Written{Host: key.host, Unit: key.unit, Index: key.index, Seen: [2]float64{p.Value, p.Value}}, latest: p.Value}
		l.past[key] = past
	}
	if p.Value > past.latest {
		past.rises++
	} else if p.Value < past.latest {
		past.falls++
	}
	past.Seen = [2]float64{min(past.Seen[0], p.Value), max(past.Seen[1], p.Value)}
	past.Writes, past.latest, past.Counts = past.Writes+1, p.Value, past.rises >= minRises && past.falls == 0
}

func (l writeLearner) result() (all []Written) {
	for _, past := range l.past {
		all = append(all, past.Written)
	}
	slices.SortFunc(all, func(a, b Written) int {
		return cmp.Or(a.Host.Compare(b.Host), cmp.Compare(a.Unit, b.Unit), cmp.Compare(a.Index, b.Index))
	})
	return all
}

func (w *trafficWatch) judgeWrites(m *traffic.Message, into *Reading) {
	eachWrite(m, func(key pointKey, p *traffic.Point) {
		norm := w.written[key]
		low, high := norm.Seen[0], norm.Seen[1]
		// Half the range, and more after few writes.
		margin := (high - low) * (0.5 + minWrites/2/float64(norm.Writes))
		if !norm.isJudged() || low-margin <= p.Value && p.Value <= high+margin {
			return
		}
		usual := fmt.Sprintf("only been given %s to %s", number(low), number(high))
		if low == high {
			usual = "always been given " + number(low)
		}
		into.note(Talk, Finding{
			Strength: plain, Rank: OfCommand, Topic: Topic{Name: fmt.Sprint(key.unit, pointName(p)), A: key.host},
			Reason: Describe(m, p) + "; that point had " + usual, Hosts: names(m.Src.Addr(), key.host),
		})
	})
}
