package unusual

import (
	"fmt"
	"math"
	"testing"
)

// watch returns a norm that has seen, in each of 80 periods, what each gives.
func watch(each func(period int, see func(name, host string, alerts int))) *Norm {
	n := NewNorm(0)
	for period := range 82 {
		if n.Advance(int64(period * Period)); period < 80 {
			each(period, func(name, host string, alerts int) { n.Weigh(n.Track(Kind{Sensor: "s", Name: name}, host), alerts) })
		}
	}
	return n
}

func TestWeightsRankNewAboveRareAboveRoutine(t *testing.T) {
	n := watch(func(period int, see func(string, string, int)) {
		see("routine", "a", 3)
		see("roaming", fmt.Sprint("laptop", period), 1)
		if period == 5 {
			see("rare", "a", 1)
		}
	})
	weigh := func(name, host string, alerts int) Finding {
		return n.Weigh(n.Track(Kind{Sensor: "s", Name: name}, host), alerts)
	}
	fresh, rare, moved := weigh("fresh", "a", 1), weigh("rare", "a", 1), weigh("routine", "b", 1)
	routine, roaming := weigh("routine", "a", 3), weigh("roaming", "b", 1)
	if want := math.Log1p(n.memory / 4); fresh.Weight() != want || fresh.Anywhere != 0 {
		t.Errorf("a new signature: %+v, want the weight %g", fresh, want)
	}
	if fresh.Weight() <= rare.Weight() || min(rare.Weight(), moved.Weight()) < 1.5 || max(routine.Weight(), roaming.Weight()) > 0.2 {
		t.Errorf("new %+v, rare %+v, on another host %+v, routine %+v, roaming %+v", fresh, rare, moved, routine, roaming)
	}
	n.Advance(82*Period - 1)
	if flood := weigh("routine", "a", 500); math.Abs(flood.Flood-1.5*math.Log(100)) > 1e-6 || flood.Peak != 3 {
		t.Errorf("a flood: %+v", flood)
	}
}

func TestMemoryIsBounded(t *testing.T) {
	n, refused := NewNorm(0), 0
	for i := range 4 * maxSize {
		// The last window alone brings more than there is room for.
		n.Advance(int64(min(i, 2*maxSize) / 1000))
		if track := n.Track(Kind{Name: "scan"}, fmt.Sprint(i)); track != nil {
			n.Weigh(track, 1)
		} else {
			refused++
		}
	}
	if limit := maxSize*5/4 + 1; n.size() > limit || len(n.waiting) > limit || len(n.tracks)+n.Forgotten+refused != 4*maxSize {
		t.Errorf("%d tracks, %d waiting, %d forgotten and %d refused", len(n.tracks), len(n.waiting), n.Forgotten, refused)
	}
}

func TestFurtherFindingsCountLess(t *testing.T) {
	if got := Together([]float64{3, 6, 4}); got != 6+2+1 {
		t.Errorf("got %g", got)
	}
}
