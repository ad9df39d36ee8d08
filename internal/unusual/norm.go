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
	// New signatures are a sensor's habit only if they come after settling.
	settling = 12
	// What is held is learned after a rest, or after maxHold without one.
	rest, maxHold = 6, 7 * Day
)

const (
	// heldGrowth is the most that a peak rises at once by alerts that were held.
	heldGrowth = 4
	// ranks bounds the sightings on one host that are told apart.
	ranks = 16
	// A norm has room for maxSize tracks, of which a signature takes the room of signatureSize.
	maxSize, signatureSize = 250_000, 3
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
}

// Track is the past of one kind of alert on one host.
type Track struct {
	trackKey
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
	alerts float32
	peaks
}

func (t *tally) add(other tally) {
	t.alerts += other.alerts
	t.raise(other.peaks)
}

func rankOf(sightings float32) int { return min(ranks-1, int(sightings+0.5)) }

// Norm is what is usual in one network. It learns each alert one to two periods after it came, and its memory is bounded.
type Norm struct {
	signatures map[Kind]*Signature
	tracks     map[trackKey]*Track
	// waiting lists the tracks with alerts to learn.
	waiting []*Track
	// novelties counts the signatures that each sensor has brought.
	novelties map[string]float64
	window    int64
	// watched counts the periods on watch, and memory the same with old ones faded.
	watched int
	memory  float64
	// Forgotten counts the tracks that were dropped for room.
	Forgotten int
}

// NewNorm returns a norm that knows nothing, at a window. Windows are numbered in time.
func NewNorm(window int64) *Norm {
	return &Norm{signatures: map[Kind]*Signature{}, tracks: map[trackKey]*Track{}, novelties: map[string]float64{}, window: window}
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
		s = &Signature{Kind: kind}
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
	if n.watched%Day == 0 {
		n.age()
	}
}

func (n *Norm) learn(t *Track) {
	s, seen := t.Signature, t.older.peaks
	if s.sightings[ranks-1] == 0 && n.watched > settling {
		n.novelties[s.Sensor]++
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
	for sensor := range n.novelties {
		n.novelties[sensor] *= fade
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

// makeRoom forgets the tracks that have been silent longest.
func (n *Norm) makeRoom() {
	oldest := slices.SortedFunc(maps.Values(n.tracks), func(a, b *Track) int { return cmp.Compare(a.seen, b.seen) })
	// All of one window go together, so that the map's order decides nothing.
	for i, t := range oldest {
		if n.size() <= maxSize*3/4 && t.seen != oldest[i-1].seen {
			break
		}
		delete(n.tracks, t.trackKey)
		if t.tracks--; t.tracks == 0 {
			delete(n.signatures, t.Kind)
		}
		n.Forgotten++
	}
	n.waiting = slices.DeleteFunc(n.waiting, func(t *Track) bool { return n.tracks[t.trackKey] != t })
}
