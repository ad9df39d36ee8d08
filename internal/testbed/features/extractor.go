// Package features turns a sensor's traffic into one row of numbers for each
// DNP3 message. A row depends only on the past, and on addresses and clocks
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

// station is a DNP3 outstation; one host may serve several.
type station struct {
	host    netip.Addr
	address uint16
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
		timing:    newTiming(),
		addresses: newAddresses(),
		process:   newProcess(),
		flows:     newRecentKeys[flow](longSpan),
	}
}

// Observe takes the sensor's next event. For a DNP3 message it returns the row,
// which is valid until the next call; for ARP it returns nil. An event stamped
// earlier than the one before counts as simultaneous with it, so rows ascend.
func (x *Extractor) Observe(event *traffic.Event) *Row {
	row := &x.row
	row.Time = max(row.Time, event.Time)
	if event.Protocol == traffic.ProtocolARP {
		x.addresses.observeARP(row.Time, event)
		return nil
	}

	message := &event.DNP3
	connection, address := flow{event.Src, event.Dst}, message.Destination
	if message.Function.FromOutstation() {
		connection, address = flow{event.Dst, event.Src}, message.Source
	}
	x.flows.add(row.Time, connection)
	row.Values[flows] = float64(len(x.flows.latest))
	row.Values[messages] = x.messages.step(row.Time, true)
	row.Values[retransmissions] = x.retransmissions.step(row.Time, message.Retransmission)
	row.Values[length] = float64(message.Length)

	x.timing.fill(row, exchange{connection, address, message.Sequence}, message)
	x.addresses.fill(row, event)
	x.process.fill(row, station{connection.outstation.Addr(), address}, message)
	return row
}

// Extract returns the rows of events that are already in memory.
func Extract(events []traffic.Event) *Table {
	extractor, table := NewExtractor(), &Table{}
	for i := range events {
		if row := extractor.Observe(&events[i]); row != nil {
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
