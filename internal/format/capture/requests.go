package capture

import "credence/internal/traffic"

// maxRequests is how many of its latest requests a protocol is sure to remember, over all connections.
const maxRequests = 1 << 12

// exchange is what a request and its response have in common.
type exchange struct {
	ends
	// subject tells apart the requests to one unit, in the protocol's own way.
	unit, subject uint32
}

func exchangeOf(m *traffic.Message, subject uint32) exchange {
	client, server, unit := m.Src, m.Dst, m.DstUnit
	if m.Role.FromServer() {
		client, server, unit = m.Dst, m.Src, m.SrcUnit
	}
	return exchange{endsOf(client, server), uint32(unit), subject}
}

// requests holds what responses need to know of them. Two generations bound it without an LRU's allocation for each.
type requests[T any] struct{ newer, older map[exchange]T }

func newRequests[T any]() requests[T] { return requests[T]{map[exchange]T{}, map[exchange]T{}} }

func (r *requests[T]) put(key exchange, value T) {
	if len(r.newer) == maxRequests {
		clear(r.older)
		r.newer, r.older = r.older, r.newer
	}
	r.newer[key] = value
}

func (r *requests[T]) get(key exchange) (value T, known bool) {
	if value, known = r.newer[key]; !known {
		value, known = r.older[key]
	}
	return value, known
}
