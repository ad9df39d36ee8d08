package simulate

import (
	"slices"

	"credence/internal/traffic"
)

// intruder is the man in the middle, between the router and the outstations.
type intruder struct {
	active spell
	// relayDelay is the median time that it holds a packet.
	relayDelay float64
	// spoofPeriod is the time between its forged ARP replies.
	spoofPeriod float64
	// keepsSourceMAC hides it from the receivers of the frames it relays.
	keepsSourceMAC bool
}

const (
	// lowSetPoint is the share of a generator's set-point that the intruder leaves.
	lowSetPoint = 0.2
	// lowReading is the share of a generator's output that it reports.
	lowReading = 0.6
)

func (r *recording) newIntruder() intruder {
	from := r.duration * r.uniform(0.2, 0.45)
	return intruder{
		active:         spell{from, from + r.duration*r.uniform(0.3, 0.42)},
		relayDelay:     r.uniform(0.04, 0.09),
		spoofPeriod:    r.uniform(3, 8),
		keepsSourceMAC: r.chance(0.7),
	}
}

// spoofARP poisons both caches. Now and then a victim learns its peer's true
// address, and keeps it until about the next forged reply: only the other
// direction is then diverted.
func (r *recording) spoofARP() {
	active := r.intruder.active
	for victim, peer := range r.network.pairs {
		for t := active.from; t < active.to; {
			hold := spell{t, min(t+r.uniform(40, 180), active.to)}
			victim.poisoned = append(victim.poisoned, hold)
			r.announce(victim, peer, intruderHost.mac, hold, r.intruder.spoofPeriod)
			r.capture(victim.location, hold.to, claim(peer.host, peer.macAt(hold.to), victim.host, victim.mac))
			t = hold.to + r.intruder.spoofPeriod*r.uniform(0.5, 1.5)
		}
	}
}

// tamper returns the points that the intruder forwards in place of the message's.
func (r *recording) tamper(t float64, s *station, message *traffic.Message) []traffic.Point {
	if !s.targeted {
		return message.Points
	}
	active := r.intruder.active
	hiding := r.useCase == hideContingency && t > (active.from+active.to)/2
	points := slices.Clone(message.Points)
	for i := range points {
		point := &points[i]
		isGenerator := point.Kind == traffic.AnalogInput && point.Index < generators
		switch {
		case message.Role == traffic.Response && (point.Kind == traffic.RelayCommand || point.Kind == traffic.SetPoint):
			*point = s.lastCommand // the echo must be what the master sent
		case point.Kind == traffic.RelayCommand && r.useCase == tripBreakers:
			point.Opens = true
		case point.Kind == traffic.SetPoint && r.useCase != tripBreakers:
			point.Value *= lowSetPoint
		case isGenerator && hiding:
			point.Value = r.around(s.scheduled[point.Index], meterNoise)
		case isGenerator && r.useCase >= falsifyReadings:
			point.Value *= lowReading
		}
	}
	return points
}
