package capture

import (
	"net/netip"
	"slices"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// Past a limit, the flow or run that has been idle longest is forgotten.
const (
	maxFlows     = 1 << 15
	maxHeldBytes = 32 << 20
	maxRuns      = 16
)

const (
	// maxMessageBytes limits a message. DNP3's usual limit is 2048.
	maxMessageBytes = 64 << 10
	// maxHeadBytes holds the longest message with its framing.
	maxHeadBytes = 2 * maxMessageBytes
)

// flowKey is one direction of a connection.
type flowKey struct {
	src, dst netip.AddrPort
	tcp      bool
}

// ends has no pointer or padding, so a key that is made of it hashes in one step.
type ends struct {
	hosts [2][16]byte
	ports [2]uint16
}

func endsOf(a, b netip.AddrPort) ends {
	return ends{[2][16]byte{a.Addr().As16(), b.Addr().As16()}, [2]uint16{a.Port(), b.Port()}}
}

// flowID is a flowKey as the table holds it.
type flowID struct {
	ends
	tcp bool
}

// A run is a stretch of a TCP stream without a gap. It is decoded at once from
// its first message on, and only the bytes before that wait for the gap to
// fill. So a packet that the sensor missed delays no later message.
type run struct {
	start, end int64
	head       []byte
	// searched is how much of head holds no start of a message.
	searched int
	// stream is set once a message has started, and head no longer grows.
	stream *stream
}

type flow struct {
	*protocol
	// runs do not overlap. The one extended most recently is last.
	runs []*run
	// position is the latest segment's sequence number, without wrap-around.
	position int64
	// repeated decodes retransmissions, and has reached repeatedEnd.
	repeated    *stream
	repeatedEnd int64
	// held is the flow's share of the table's bytes.
	held int
}

// flowTable reassembles the flows that a protocol has recognised. gopacket's
// reassembly drops retransmissions, which are a feature, and holds everything
// after a gap until it is flushed: of 100 messages without the second, it gave 1.
type flowTable struct {
	out        *sink
	flows      *simplelru.LRU[flowID, *flow]
	held, gaps int
}

func newFlowTable(out *sink) *flowTable {
	t := &flowTable{out: out}
	// NewLRU fails only for a size below 1.
	t.flows, _ = simplelru.NewLRU(maxFlows, func(_ flowID, f *flow) {
		t.held -= f.held
		for _, r := range f.runs {
			t.abandon(f, r)
		}
	})
	return t
}

// abandon counts the messages of which a run has only the end or the start.
func (t *flowTable) abandon(f *flow, r *run) {
	t.out.omitIncomplete(min(len(r.head), 1)+r.stream.unfinished(), f.name)
}

// close counts what the capture leaves unfinished.
func (t *flowTable) close() {
	for t.flows.Len() > 0 {
		t.flows.RemoveOldest() // Purge has no fixed order.
	}
	t.out.omit(t.gaps, "TCP segment", "missing from the capture; several in a row count as one")
}

func (k flowKey) transport() string {
	if k.tcp {
		return "TCP"
	}
	return "UDP"
}

// add takes a TCP segment, or a UDP datagram, which follows the one before.
func (t *flowTable) add(key flowKey, sequence uint32, syn bool, data []byte) {
	id := flowID{endsOf(key.src, key.dst), key.tcp}
	if syn {
		t.flows.Remove(id)
		sequence++
	}
	if len(data) == 0 {
		t.out.emitPacket(key.transport(), 0)
		return
	}
	f, known := t.flows.Get(id)
	if !known {
		p := recognize(key, data)
		if p == nil {
			t.out.emitPacket(key.transport(), len(data))
			return
		}
		f = &flow{protocol: p, position: int64(sequence)}
		t.flows.Add(id, f)
	}
	if key.tcp {
		f.position += int64(int32(sequence - uint32(f.position)))
	} else if known {
		f.position = f.runs[0].end
	}
	before := t.out.Messages
	t.addSegment(f, f.position, data)
	// Other bytes must not hide behind a first message. A lone byte is a keep-alive.
	if t.out.all && t.out.Messages == before && len(data) > 1 && !f.recognize(key, data) {
		t.out.emitPacket(key.transport(), len(data))
	}

	t.held -= f.held
	f.held = f.size()
	for t.held += f.held; t.held > maxHeldBytes; {
		t.flows.RemoveOldest()
	}
}

func (f *flow) size() int {
	const runBytes = 256
	size := f.repeated.size()
	for _, r := range f.runs {
		size += runBytes + cap(r.head) + r.stream.size()
	}
	return size
}

func (t *flowTable) addSegment(f *flow, start int64, data []byte) {
	end := start + int64(len(data))
	if slices.ContainsFunc(f.runs, func(r *run) bool { return r.start <= start && end <= r.end }) {
		if f.repeated == nil || start != f.repeatedEnd {
			f.repeated = f.newStream(t.out)
		}
		f.repeatedEnd, t.out.message.Retransmission = end, true
		f.repeated.feed(data)
		t.out.message.Retransmission = false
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
			t.extend(f, current, data[current.end-start:stop-start])
		}
		if next < 0 {
			return
		}
		t.join(f, current, f.runs[next])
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
		t.abandon(f, f.runs[0])
		f.runs = slices.Delete(f.runs, 0, 1)
	}
	r := &run{start: position, end: position}
	f.runs = append(f.runs, r)
	return r
}

func (t *flowTable) extend(f *flow, r *run, data []byte) {
	r.end += int64(len(data))
	if r.stream == nil {
		r.head = append(r.head, data...)
		at, found := f.messageStart(r.head[r.searched:])
		if r.searched += at; !found && len(r.head) <= maxHeadBytes {
			return
		}
		r.head, data, r.stream = slices.Clone(r.head[:r.searched]), r.head[r.searched:], f.newStream(t.out)
	}
	r.stream.feed(data)
}

// join appends the run that starts where r ends.
func (t *flowTable) join(f *flow, r, next *run) {
	t.gaps--
	t.extend(f, r, next.head)
	if next.stream != nil {
		t.out.omitIncomplete(r.stream.unfinished(), f.name)
		r.end, r.stream = next.end, next.stream
	}
}
