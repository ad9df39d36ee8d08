package features

import (
	"math"
	"net/netip"
	"slices"
	"time"

	"credence/internal/traffic"
)

const (
	// baselineBlock is the number of exchanges whose median may be a baseline.
	baselineBlock = 15
	// resolutionMS keeps ratios finite where a capture's clock is coarse.
	resolutionMS = 0.001
)

// exchange is what a request and its response have in common.
type exchange struct {
	flow
	address  uint16
	sequence uint16
}

// route has the protocol, as a device answers each at its own pace.
type route struct {
	protocol           string
	master, outstation netip.Addr
}

// path holds the response times on a route, in milliseconds.
type path struct {
	block []float64
	// baseline is the lowest median of a block, or the median so far during
	// the first. An attack only adds delay, so however long it lasts it does
	// not become the norm, and a capture that begins under attack recovers.
	baseline float64
	settled  bool
	// delays are the last three response times less the baseline, newest first.
	delays [3]float64
}

func (p *path) add(ms float64) {
	at, _ := slices.BinarySearch(p.block, ms)
	p.block = slices.Insert(p.block, at, ms)
	median, full := p.block[(len(p.block)-1)/2], len(p.block) == baselineBlock
	if !p.settled || full && median < p.baseline {
		p.baseline = median
	}
	if full {
		p.block, p.settled = p.block[:0], true
	}
	p.delays = [3]float64{ms - p.baseline, p.delays[0], p.delays[1]}
}

// timing pairs responses with their requests.
type timing struct {
	pending recentKeys[exchange]
	paths   map[route]*path
}

func (t *timing) fill(row *Row, id exchange, message *traffic.Message) {
	hosts := route{message.Protocol, id.master.Addr(), id.outstation.Addr()}
	p := t.paths[hosts]
	if p == nil {
		p = &path{}
		t.paths[hosts] = p
	}

	row.Values[responseTime], row.Values[responseRatio] = math.NaN(), math.NaN()
	switch message.Role {
	case traffic.Response:
		if asked, ok := t.pending.take(row.Time, id); ok {
			ms := float64(row.Time-asked) / float64(time.Millisecond)
			p.add(ms)
			row.Values[responseTime] = ms
			row.Values[responseRatio] = max(ms, resolutionMS) / max(p.baseline, resolutionMS)
		}
	case traffic.Request:
		// Timing from the latest copy keeps a lost packet from passing for a slow path.
		t.pending.add(row.Time, id)
	}

	a, b, c := p.delays[0], p.delays[1], p.delays[2]
	row.Values[latestDelay] = a
	row.Values[recentDelay] = max(min(a, b), min(max(a, b), c))
}
