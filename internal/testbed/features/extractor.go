// Package features turns a sensor's traffic into one row of numbers for each
// message. A row depends only on the past, and on addresses and clocks
// only through equality and differences, so it carries over to other networks.
package features

import (
	"math"
	"net/netip"
	"time"

	"credence/internal/traffic"
)

// Features look back over one of two spans. The short one holds a few rounds of
// an ARP spoofer and forgets them soon; the long one holds a slow poll cycle.
const (
	shortSpan = int64(10 * time.Second)
	longSpan  = int64(time.Minute)
)

// flow is a connection, whichever way a message travels on it.
type flow struct{ master, outstation netip.AddrPort }

// station is a device; one host may serve several, and each protocol numbers them and their points anew.
type station struct {
	protocol string
	host     netip.Addr
	address  uint16
}

// Extractor computes the rows of one sensor in one scenario. Its memory grows
// with the hosts and points and the last minute's traffic, not with time.
type Extractor struct {
	row       Row
	timing    timing
	addresses addresses
	process   process

	flows                     recentKeys[flow]
	messages, retransmissions recentCount
}

// NewExtractor returns an extractor that has seen nothing.
func NewExtractor() *Extractor {
	return &Extractor{
		row:       Row{Time: math.MinInt64},
		timing:    timing{pending: recentKeys[exchange]{latest: map[exchange]int64{}}, paths: map[route]*path{}},
		addresses: addresses{carriers: map[netip.Addr]binding{}, owners: map[netip.Addr]traffic.MAC{}, diverted: map[[2]netip.Addr]bool{}},
		process:   process{latest: map[station]map[pointID]float64{}},
		flows:     recentKeys[flow]{latest: map[flow]int64{}},
	}
}

// Observe takes the sensor's next message and returns its row, which is valid
// until the next call, or nil for a claim or a bare packet. A message stamped
// earlier than the one before counts as simultaneous with it, so rows ascend.
func (x *Extractor) Observe(message *traffic.Message) *Row {
	if message.Role == traffic.Packet {
		return nil
	}
	row := &x.row
	row.Time = max(row.Time, message.Time)
	if message.Role == traffic.Claim {
		x.addresses.observeClaim(row.Time, message)
		return nil
	}

	connection, address := flow{message.Src, message.Dst}, message.DstUnit
	if message.Role.FromServer() {
		connection, address = flow{message.Dst, message.Src}, message.SrcUnit
	}
	x.flows.add(row.Time, connection)
	row.Values[flows] = float64(len(x.flows.latest))
	row.Values[messages] = x.messages.step(row.Time, true)
	row.Values[retransmissions] = x.retransmissions.step(row.Time, message.Retransmission)
	row.Values[length] = float64(message.Length)

	x.timing.fill(row, exchange{connection, address, message.Sequence}, message)
	x.addresses.fill(row, message)
	x.process.fill(row, station{message.Protocol, connection.outstation.Addr(), address}, message)
	return row
}

// Extract returns the rows of messages that are already in memory.
func Extract(messages []traffic.Message) *Table {
	extractor, table := NewExtractor(), &Table{}
	for i := range messages {
		if row := extractor.Observe(&messages[i]); row != nil {
			table.Append(row)
		}
	}
	return table
}

func indicator(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
