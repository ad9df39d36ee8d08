package features

import (
	"net/netip"

	"credence/internal/ingest/traffic"
)

// binding is the first and the latest MAC address seen behind an IP address.
type binding struct{ first, latest traffic.MAC }

// addresses watches for the signs of ARP spoofing.
type addresses struct {
	// carriers come from DNP3 frames, where a remote host has its gateway's
	// MAC address; owners come from ARP messages.
	carriers map[netip.Addr]binding
	owners   map[netip.Addr]traffic.MAC
	// questions holds the asker and the subject of open ARP requests.
	questions recentKeys[[2]netip.Addr]

	switches, replies, unrequested, conflicts recentCount
}

func newAddresses() addresses {
	return addresses{
		carriers:  map[netip.Addr]binding{},
		owners:    map[netip.Addr]traffic.MAC{},
		questions: newRecentKeys[[2]netip.Addr](shortSpan),
	}
}

func (a *addresses) observeARP(now int64, event *traffic.Event) {
	sender, target := event.Src.Addr(), event.Dst.Addr()
	if event.ARP.Reply {
		_, asked := a.questions.take(now, [2]netip.Addr{target, sender})
		a.replies.step(now, shortSpan, true)
		a.unrequested.step(now, shortSpan, !asked)
	} else {
		a.questions.add(now, [2]netip.Addr{sender, target})
	}

	if sender.IsUnspecified() {
		return // a probe (RFC 5227) claims no address
	}
	owner, known := a.owners[sender]
	if !known {
		a.owners[sender] = event.ARP.SenderMAC
	}
	a.conflicts.step(now, shortSpan, known && owner != event.ARP.SenderMAC)
}

func (a *addresses) fill(row *Row, event *traffic.Event) {
	srcChanged, srcSwitched := a.bind(event.Src.Addr(), event.SrcMAC)
	dstChanged, dstSwitched := a.bind(event.Dst.Addr(), event.DstMAC)
	row.Values[macChanged] = indicator(srcChanged || dstChanged)
	row.Values[macSwitches] = a.switches.step(row.Time, longSpan, srcSwitched || dstSwitched)
	row.Values[arpReplies] = a.replies.step(row.Time, shortSpan, false)
	row.Values[arpUnrequested] = a.unrequested.step(row.Time, shortSpan, false)
	row.Values[arpConflicts] = a.conflicts.step(row.Time, shortSpan, false)
}

// bind notes the MAC address behind host, and reports whether it differs from
// the first and from the previous one.
func (a *addresses) bind(host netip.Addr, mac traffic.MAC) (changed, switched bool) {
	b, known := a.carriers[host]
	if !known {
		a.carriers[host] = binding{mac, mac}
		return false, false
	}
	if mac != b.latest {
		a.carriers[host] = binding{b.first, mac}
	}
	return mac != b.first, mac != b.latest
}
