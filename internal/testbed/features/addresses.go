package features

import (
	"net/netip"

	"credence/internal/traffic"
)

// binding is the first and the latest MAC address seen behind an IP address.
type binding struct{ first, latest traffic.MAC }

// addresses watches for the signs of ARP spoofing.
type addresses struct {
	// carriers come from messages, where a remote host has its gateway's
	// MAC address; owners come from claims.
	carriers map[netip.Addr]binding
	owners   map[netip.Addr]traffic.MAC
	// diverted tells, by sender and receiver, whether the latest frame bore a new
	// MAC address.
	diverted map[[2]netip.Addr]bool

	switches, conflicts recentCount
}

// observeClaim counts a false claim with the frames that bear a new address. As a
// feature of its own it would draw a model's trust, and then fail wherever a
// capture filter leaves ARP out.
func (a *addresses) observeClaim(now int64, message *traffic.Message) {
	sender := message.Src.Addr()
	if sender.IsUnspecified() {
		return // a probe (RFC 5227) claims no address
	}
	owner, known := a.owners[sender]
	if !known {
		a.owners[sender] = message.Claimed
	}
	a.conflicts.step(now, known && owner != message.Claimed)
}

func (a *addresses) fill(row *Row, message *traffic.Message) {
	srcChanged, srcSwitched := a.bind(message.Src.Addr(), message.SrcMAC)
	dstChanged, dstSwitched := a.bind(message.Dst.Addr(), message.DstMAC)
	changed, hosts := srcChanged || dstChanged, [2]netip.Addr{message.Src.Addr(), message.Dst.Addr()}
	a.diverted[hosts] = changed
	row.Values[macChanged] = indicator(changed)
	row.Values[pathChanged] = indicator(changed || a.diverted[[2]netip.Addr{hosts[1], hosts[0]}])
	row.Values[macSwitches] = a.switches.step(row.Time, srcSwitched || dstSwitched)
	row.Values[addressConflicts] = a.conflicts.step(row.Time, changed)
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
