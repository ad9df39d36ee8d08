package unusual

import (
	"cmp"
	"maps"
	"slices"
)

// These are counted in periods.
const (
	// Day is how often the past fades, by the factor fade: to half in two weeks.
	Day, fade = 24, 0.95
	// A longer silence than maxSilence is a pause in the log, and not time on watch.
	maxSilence = 4
	// New signatures and floods are a sensor's habit only if they come after settling.
	settling = 12
	// What is held is learned after a rest, or after maxHold without one.
	rest, maxHold = 6, 7 * Day
)

const (
	// heldGrowth is the most that a peak rises at once by alerts that were held.
	heldGrowth = 4
	// A sensor's usual excess moves by excessStep.
	excessRate, excessStep = 2.0 / Day, 0.1
	// ranks bounds the sightings on one host that are told apart.
	ranks = 16
	// A norm has room for maxSize tracks, of which a signature takes the room of signatureSize.
	maxSize, signatureSize = 200_000, 3
)

// Kind is what a sensor reports.
type Kind struct {
	Sensor, Name string
	// Sent tells the alerts that a host causes from those that it suffers.
	Sent bool
}

// Signature is the past of one kind of alert on all hosts.
type Signature struct {
	Kind
	// sightings[k] counts those on a host that had had k or fewer.
	sightings [ranks]float32
	peaks     peaks
	tracks    int
	habits    *habits
}

// habits are the ways in which a sensor is unusual all the time.
type habits struct {
	// novelties counts the signatures that it has brought.
	novelties float64
	// excess is the logarithm of the factor by which it passes a peak about excessRate times a period. This period has passed it so often.
	excess             float64
	passed, signatures int
}

// Track is the past of one kind of alert on one host.
type Track struct {
	trackKey
	// Slot is for the caller, who is spared a map from tracks to this window's counts.
	Slot             int32
	sightings, level float32
	peaks            peaks
	// fresh holds this period's alerts, and older the earlier ones that are not yet learned.
	fresh, older tally
	// seen is its latest window. heldFrom and heldUntil are periods on watch, and heldUntil is 0 unless it is held.
	seen                int64
	heldFrom, heldUntil int32
}

type trackKey struct {
	*Signature
	Host string
}

type peaks struct{ count, level float32 }

func (p *peaks) raise(to peaks) { *p = peaks{max(p.count, to.count), max(p.level, to.level)} }

func (p peaks) times(factor float32) peaks { return peaks{p.count * factor, p.level * factor} }

type tally struct {
	// excess is as in habits.
	alerts, excess float32
	peaks
}

func (t *tally) add(other tally) {
	t.alerts, t.excess = t.alerts+other.alerts, max(t.excess, other.excess)
	t.raise(other.peaks)
}

func rankOf(sightings float32) int { return min(ranks-1, int(sightings+0.5)) }

// Norm is what is usual in one network. It learns each alert one to two periods after it came, and its memory is bounded.
type Norm struct {
	signatures map[Kind]*Signature
	tracks     map[trackKey]*Track
	// waiting lists the tracks with alerts to learn.
	waiting []*Track
	sensors map[string]*habits
	window  int64
	// watched counts the periods on watch, and memory the same with old ones faded.
	watched int
	memory  float64
	// Forgotten counts the tracks that were dropped for room.
	Forgotten int
}

// NewNorm returns a norm that knows nothing, at a window. Windows are numbered in time.
func NewNorm(window int64) *Norm {
	return &Norm{signatures: map[Kind]*Signature{}, tracks: map[trackKey]*Track{}, sensors: map[string]*habits{}, window: window}
}

// Watched returns the periods on watch so far.
func (n *Norm) Watched() int { return n.watched }

// Track returns that of a kind on a host, which is valid until Advance. It is nil if this window has brought too many.
func (n *Norm) Track(kind Kind, host string) *Track {
	s := n.signatures[kind]
	if t := n.tracks[trackKey{s, host}]; t != nil {
		return t
	}
	if n.size() > maxSize+maxSize/4 {
		return nil
	}
	if s == nil {
		s = &Signature{Kind: kind, habits: cmp.Or(n.sensors[kind.Sensor], &habits{})}
		n.sensors[kind.Sensor] = s.habits
		s.habits.signatures++
		n.signatures[kind] = s
	}
	t := &Track{trackKey: trackKey{s, host}, seen: n.window}
	n.tracks[t.trackKey] = t
	s.tracks++
	return t
}

func (n *Norm) size() int { return len(n.tracks) + signatureSize*len(n.signatures) }

// Hold keeps a track's recent and coming alerts from being learned, so that an attack does not become the norm.
func (n *Norm) Hold(t *Track) {
	if t.heldUntil == 0 {
		t.heldFrom = int32(n.watched)
	}
	t.heldUntil = int32(n.watched) + rest + 1
}

// Advance moves on to a later window.
func (n *Norm) Advance(window int64) {
	// The offset rounds down before 1970 too.
	const offset = Period << 40
	periods := (window+offset)/Period - (n.window+offset)/Period
	for range min(periods, maxSilence) {
		n.endPeriod()
	}
	if n.window = window; n.size() > maxSize {
		n.makeRoom()
	}
}

func (n *Norm) endPeriod() {
	n.watched++
	n.memory++
	n.waiting = slices.DeleteFunc(n.waiting, func(t *Track) bool {
		if now := int32(n.watched); t.older.alerts > 0 && (now >= t.heldUntil || now >= t.heldFrom+maxHold) {
			n.learn(t)
		}
		t.older.add(t.fresh)
		t.fresh = tally{}
		return t.older.alerts == 0
	})
	// A step up for each time and a steady drift down track the quantile (Robbins and Monro 1951).
	for _, h := range n.sensors {
		h.excess, h.passed = max(0, h.excess+excessStep*(float64(min(h.passed, 3))-excessRate)), 0
	}
	if n.watched%Day == 0 {
		n.age()
	}
}

func (n *Norm) learn(t *Track) {
	s, seen := t.Signature, t.older.peaks
	if s.sightings[ranks-1] == 0 && n.watched > settling {
		s.habits.novelties++
	}
	if float64(t.older.excess) > s.habits.excess && n.watched > settling {
		s.habits.passed++
	}
	for rank := rankOf(t.sightings); rank < ranks; rank++ {
		s.sightings[rank]++
	}
	// What is let go only for its age stays unheld, as it would otherwise take a week for each sighting.
	if t.heldUntil > 0 && int32(n.watched) >= t.heldUntil {
		seen = peaks{min(seen.count, heldGrowth*(t.peaks.count+slack)), min(seen.level, heldGrowth*(t.peaks.level+slack))}
		t.heldUntil = 0
	}
	t.sightings, t.older = t.sightings+1, tally{}
	t.peaks.raise(seen)
	s.peaks.raise(seen)
}

func (n *Norm) age() {
	n.memory *= fade
	for _, h := range n.sensors {
		h.novelties *= fade
	}
	for _, s := range n.signatures {
		s.peaks = s.peaks.times(fade)
		for rank := range s.sightings {
			s.sightings[rank] *= fade
		}
	}
	for _, t := range n.tracks {
		t.sightings, t.peaks = t.sightings*fade, t.peaks.times(fade)
	}
}

// makeRoom forgets first the tracks with one sighting or none, so that a wide scan cannot wipe out the norm, and of those the longest silent.
func (n *Norm) makeRoom() {
	compare := func(a, b *Track) int {
		return cmp.Or(cmp.Compare(min(2, rankOf(a.sightings))/2, min(2, rankOf(b.sightings))/2), cmp.Compare(a.seen, b.seen))
	}
	order := slices.SortedFunc(maps.Values(n.tracks), compare)
	// Equals go together, so that the map's order decides nothing.
	for i, t := range order {
		if n.size() <= maxSize*3/4 && compare(t, order[i-1]) != 0 {
			break
		}
		delete(n.tracks, t.trackKey)
		if t.tracks--; t.tracks == 0 {
			delete(n.signatures, t.Kind)
			t.habits.signatures--
		}
		n.Forgotten++
	}
	maps.DeleteFunc(n.sensors, func(_ string, h *habits) bool { return h.signatures == 0 })
	n.waiting = slices.DeleteFunc(n.waiting, func(t *Track) bool { return n.tracks[t.trackKey] != t })
}
