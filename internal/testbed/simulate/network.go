package simulate

import (
	"net/netip"

	"credence/internal/traffic"
)

// host is a network interface. Its standby port, if any, takes over in a fail-over.
type host struct {
	ip           netip.Addr
	mac, standby traffic.MAC
}

func newHost(subnet, number byte) host {
	return host{
		ip:      netip.AddrFrom4([4]byte{10, 0, subnet, number}),
		mac:     traffic.MAC{2, 0, 0, 0, subnet, number},
		standby: traffic.MAC{2, 0, 0, 1, subnet, number},
	}
}

var (
	masterHost     = newHost(1, 2)
	masterGateway  = newHost(1, 1)
	routerHost     = newHost(2, 1)
	outstationHost = newHost(2, 5)
	intruderHost   = newHost(2, 66)
	broadcast      = traffic.MAC{0xff, 0xff, 0xff, 0xff, 0xff, 0xff}
)

// Delays are in seconds, and rates per packet.
const (
	lanLatency            = 0.002
	congestionDelay       = 0.035
	standbyDelay          = 0.025
	retransmissionTimeout = 0.4
	quietLossRate         = 0.004
	congestedLossRate     = 0.08
	quietMissRate         = 0.01
	overloadedMissRate    = 0.6
	arpRefreshSeconds     = 45
	failoverSeconds       = 1200
	announceSeconds       = 4
)

// neighbour is one end of the substation's network, where a sensor listens.
type neighbour struct {
	host
	location
	// failedOver holds while the standby port carries its traffic. Its own
	// sensor listens on the bonded interface and notices nothing.
	failedOver spells
	// poisoned holds while its ARP cache has the intruder for its peer.
	poisoned spells
}

func (n *neighbour) macAt(t float64) traffic.MAC {
	if n.failedOver.cover(t) {
		return n.standby
	}
	return n.mac
}

// network is the path from the master over a wide-area link to the
// substation's router, and from there over its local network to the outstations.
type network struct {
	wanLatency         float64
	congested          spells
	router, outstation neighbour
	// busy holds while the outstations' server is slow to answer.
	busy spells
	// overloaded holds while a sensor cannot keep up with its port.
	overloaded [len(locationNames)]spells
}

func (r *recording) newNetwork() network {
	n := network{
		wanLatency: r.uniform(0.03, 0.06),
		congested:  r.episodes(400, 20),
		router:     neighbour{host: routerHost, location: atRouter, failedOver: r.episodes(failoverSeconds, 40)},
		outstation: neighbour{host: outstationHost, location: atOutstation, failedOver: r.episodes(failoverSeconds, 40)},
		busy:       r.episodes(600, 15),
	}
	for at := range n.overloaded {
		n.overloaded[at] = r.episodes(250, 30)
	}
	return n
}

// crossWAN returns when a packet sent at t arrives. The sensor at the sending
// end sees a retransmission for each copy that is lost.
func (r *recording) crossWAN(t float64, from location, packet traffic.Message) float64 {
	delay, lossRate := r.around(r.network.wanLatency, 0.05), quietLossRate
	if r.network.congested.cover(t) {
		delay, lossRate = delay+r.around(congestionDelay, 0.6), congestedLossRate
	}
	packet.Retransmission = true
	for r.chance(lossRate) {
		t += retransmissionTimeout
		r.capture(from, t, packet)
	}
	return t + delay
}

// crossLAN carries a packet between the router and the outstations, through the
// intruder if the sender's cache is poisoned. It returns the time of arrival
// and the packet that arrives.
func (r *recording) crossLAN(t float64, from, to *neighbour, s *station, packet traffic.Message) (float64, traffic.Message) {
	diverted := from.poisoned.cover(t)
	packet.SrcMAC, packet.DstMAC = from.mac, to.macAt(t)
	if diverted {
		packet.DstMAC = intruderHost.mac
	}
	r.capture(from.location, t, packet)

	packet.SrcMAC, packet.DstMAC = from.macAt(t), to.mac
	if from.failedOver.cover(t) || to.failedOver.cover(t) {
		t += r.around(standbyDelay, 0.6)
	}
	if diverted {
		t += r.around(r.intruder.relayDelay, 0.4)
		packet.Points = r.tamper(t, s, &packet)
		if !r.intruder.keepsSourceMAC {
			packet.SrcMAC = intruderHost.mac
		}
	}
	t += r.around(lanLatency, 0.3)
	r.capture(to.location, t, packet)
	return t, packet
}

// claim returns an ARP message in which the holder of mac claims the sender's address.
// A reply goes to the target's MAC address, and a request to broadcast.
func claim(sender host, mac traffic.MAC, target host, to traffic.MAC) traffic.Message {
	return traffic.Message{
		Protocol: "ARP", Role: traffic.Claim, Claimed: mac,
		Src: netip.AddrPortFrom(sender.ip, 0), SrcMAC: mac,
		Dst: netip.AddrPortFrom(target.ip, 0), DstMAC: to,
	}
}

// routineARP records the ARP traffic of a healthy network: caches being
// refreshed, and standby ports announcing themselves.
func (r *recording) routineARP() {
	refresh := func(at location, asker, subject host, macAt func(float64) traffic.MAC) {
		for t := 0.0; t < r.duration; t += r.around(arpRefreshSeconds, 0.3) {
			r.capture(at, t, claim(asker, asker.mac, subject, broadcast))
			r.capture(at, t+lanLatency, claim(subject, macAt(t), asker, asker.mac))
		}
	}
	refresh(atMaster, masterHost, masterGateway, func(float64) traffic.MAC { return masterGateway.mac })
	for listener, peer := range r.network.pairs {
		refresh(listener.location, listener.host, peer.host, peer.macAt)
		for _, failover := range peer.failedOver {
			r.announce(listener, peer, peer.standby, failover, announceSeconds)
		}
	}
}

// pairs yields each neighbour with its peer.
func (n *network) pairs(yield func(one, peer *neighbour) bool) {
	if yield(&n.router, &n.outstation) {
		yield(&n.outstation, &n.router)
	}
}

// announce tells listener, unasked and about every period, that its peer is at mac.
func (r *recording) announce(listener, peer *neighbour, mac traffic.MAC, during spell, period float64) {
	for t := during.from; t < during.to; t += r.around(period, 0.1) {
		r.capture(listener.location, t, claim(peer.host, mac, listener.host, listener.mac))
		r.alert(t, arpAlert, arpAlertRate)
	}
}
