package capture

import (
	"net/netip"
	"slices"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"credence/internal/format/dnp3"
	"credence/internal/traffic"
)

// Past a limit, the flow or run that has been idle longest is forgotten.
const (
	maxFlows     = 1 << 15
	maxHeldBytes = 32 << 20
	maxRuns      = 16
	// maxHeadBytes holds the longest fragment with its link framing.
	maxHeadBytes = 2 * dnp3.MaxFragmentBytes
)

// flowKey is one direction of a connection.
type flowKey struct {
	src, dst netip.AddrPort
	protocol uint8
}

// A run is a stretch of a TCP stream without a gap. It is decoded at once from
// its first message on, and only the bytes before that wait for the gap to
// fill. So a packet that the sensor missed delays no later message.
type run struct {
	start, end int64
	head       []byte
	// searched is how much of head holds no start of a message.
	searched int
	// decoding is set once a message has started, and head no longer grows.
	decoding bool
	stream   dnp3.Stream
}

type flow struct {
	// runs do not overlap. The one extended most recently is last.
	runs []*run
	// position is the latest segment's sequence number, without wrap-around.
	position int64
	// repeated decodes retransmissions, and has reached repeatedEnd.
	repeated    dnp3.Stream
	repeatedEnd int64
	// held is the flow's share of the table's bytes.
	held int
}

// flowTable reassembles the flows that have shown a DNP3 header, on any port.
type flowTable struct {
	flows *simplelru.LRU[flowKey, *flow]
	// Retransmissions have their own decoder, so that no fault counts twice.
	decoder, repeatDecoder dnp3.Decoder
	held, gaps             int
}

func newFlowTable(emit func(*traffic.DNP3)) *flowTable {
	t := &flowTable{}
	t.decoder.Emit = emit
	t.repeatDecoder.Emit = func(message *traffic.DNP3) {
		message.Retransmission = true
		emit(message)
	}
	// NewLRU fails only for a size below 1.
	t.flows, _ = simplelru.NewLRU(maxFlows, func(_ flowKey, f *flow) {
		t.held -= f.held
		for _, r := range f.runs {
			t.abandon(r)
		}
	})
	return t
}

func (t *flowTable) forget(key flowKey) { t.flows.Remove(key) }
func (t *flowTable) forgetAll()         { t.flows.Purge() }
func (t *flowTable) abandon(r *run)     { t.decoder.Faults.Incomplete += r.stream.Unfinished() }

// add takes a TCP segment, or a UDP datagram, which follows the one before.
func (t *flowTable) add(key flowKey, sequence uint32, data []byte) {
	if len(data) == 0 {
		return
	}
	f, known := t.flows.Get(key)
	if !known {
		if !dnp3.Recognize(data) {
			return
		}
		f = &flow{position: int64(sequence)}
		t.flows.Add(key, f)
	}
	if key.protocol == ipTCP {
		f.position += int64(int32(sequence - uint32(f.position)))
	} else if known {
		f.position = f.runs[0].end
	}
	t.addSegment(f, f.position, data)

	t.held -= f.held
	f.held = f.size()
	for t.held += f.held; t.held > maxHeldBytes; {
		t.flows.RemoveOldest()
	}
}

func (f *flow) size() int {
	const runBytes = 128
	size := f.repeated.Size()
	for _, r := range f.runs {
		size += runBytes + cap(r.head) + r.stream.Size()
	}
	return size
}

func (t *flowTable) addSegment(f *flow, start int64, data []byte) {
	end := start + int64(len(data))
	if slices.ContainsFunc(f.runs, func(r *run) bool { return r.start <= start && end <= r.end }) {
		if start != f.repeatedEnd {
			f.repeated = dnp3.Stream{}
		}
		f.repeatedEnd = end
		t.repeatDecoder.Feed(&f.repeated, data)
		return
	}
	// The segment may overlap several runs, and fills the gaps between them.
	current := t.runAt(f, start)
	for {
		stop, next := end, -1
		for i, r := range f.runs {
			if r != current && current.end <= r.start && r.start <= stop {
				stop, next = r.start, i
			}
		}
		if current.end < stop {
			t.extend(current, data[current.end-start:stop-start])
		}
		if next < 0 {
			return
		}
		t.join(current, f.runs[next])
		f.runs = slices.Delete(f.runs, next, next+1)
	}
}

// runAt returns the run that reaches the position, or starts one there.
func (t *flowTable) runAt(f *flow, position int64) *run {
	for i, r := range slices.Backward(f.runs) {
		if r.start <= position && position <= r.end {
			f.runs = append(slices.Delete(f.runs, i, i+1), r)
			return r
		}
	}
	if len(f.runs) > 0 {
		t.gaps++
	}
	if len(f.runs) == maxRuns {
		t.abandon(f.runs[0])
		f.runs = slices.Delete(f.runs, 0, 1)
	}
	r := &run{start: position, end: position}
	f.runs = append(f.runs, r)
	return r
}

func (t *flowTable) extend(r *run, data []byte) {
	r.end += int64(len(data))
	if !r.decoding {
		r.head = append(r.head, data...)
		at, found := dnp3.MessageStart(r.head[r.searched:])
		if r.searched += at; !found && len(r.head) <= maxHeadBytes {
			return
		}
		r.head, data, r.decoding = slices.Clone(r.head[:r.searched]), r.head[r.searched:], true
	}
	t.decoder.Feed(&r.stream, data)
}

// join appends the run that starts where r ends.
func (t *flowTable) join(r, next *run) {
	t.gaps--
	t.extend(r, next.head)
	if next.decoding {
		t.abandon(r)
		r.end, r.stream, r.decoding = next.end, next.stream, true
	}
}
