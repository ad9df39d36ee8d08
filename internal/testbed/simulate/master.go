package simulate

import (
	"cmp"
	"net/netip"
	"slices"

	"credence/internal/traffic"
)

const (
	dnp3Port      = 20000
	masterAddress = 1
	// commandSeconds is the mean time between the operator's routine commands.
	commandSeconds = 25
	// reactionRate is the chance that the operator corrects what a poll shows.
	reactionRate = 0.5
	// shortfall is the share of a generator's schedule below which it looks wrong.
	shortfall = 0.8
	// The outstations answer in about these times, in seconds.
	idleServiceTime = 0.0012
	busyServiceTime = 0.06
)

// The DNP3 functions that the simulated hosts send.
var (
	read          = traffic.Function{Code: 1}
	directOperate = traffic.Function{Code: 5, Commands: true}
	answer        = traffic.Function{Code: 129}
)

// task is a poll, or else a command, that the master is due to send.
type task struct {
	time    float64
	station *station
	command []traffic.Point
}

// operate runs the master: staggered polls, routine commands, and the
// operator's reactions to what the polls show.
func (r *recording) operate() {
	var agenda []task
	schedule := func(next task) {
		at, _ := slices.BinarySearchFunc(agenda, next.time, func(t task, time float64) int { return cmp.Compare(t.time, time) })
		agenda = slices.Insert(agenda, at, next)
	}
	period := float64(r.pollSeconds)
	for i := range r.stations {
		for t := period * (float64(i) + r.uniform(0.1, 0.9)) / float64(r.outstations); t < r.duration; t += period {
			schedule(task{time: t, station: &r.stations[i]})
		}
	}
	for _, t := range r.arrivals(commandSeconds) {
		s := &r.stations[r.random.IntN(r.outstations)]
		schedule(task{t, s, r.routineCommand(s)})
	}

	for len(agenda) > 0 && agenda[0].time < r.duration {
		due := agenda[0]
		agenda = agenda[1:]
		if command := correction(due.station, r.exchange(due)); command != nil && r.chance(reactionRate) {
			schedule(task{due.time + r.uniform(3, 15), due.station, command})
		}
	}
}

func relayCommand(branch uint32, opens bool) []traffic.Point {
	return []traffic.Point{{Kind: traffic.RelayCommand, Index: branch, Opens: opens}}
}

func setPoint(generator uint32, megawatts float64) []traffic.Point {
	return []traffic.Point{{Kind: traffic.SetPoint, Index: generator, Value: megawatts}}
}

// routineCommand is a redispatch, a closing, or an opening for maintenance.
func (r *recording) routineCommand(s *station) []traffic.Point {
	switch draw := r.random.Float64(); {
	case draw < 0.55:
		generator := r.random.Uint32N(generators)
		return setPoint(generator, r.around(s.scheduled[generator], 0.25))
	case draw < 0.9:
		return relayCommand(r.random.Uint32N(branches), false)
	}
	return relayCommand(r.random.Uint32N(branches), true)
}

// correction returns the command that answers an open breaker or a weak
// generator among the readings, or nil.
func correction(s *station, readings []traffic.Point) []traffic.Point {
	for _, p := range readings {
		switch {
		case p.Kind == traffic.BinaryInput && p.Value == 0:
			return relayCommand(p.Index, false)
		case p.Kind == traffic.AnalogInput && p.Index < generators && p.Value < shortfall*s.scheduled[p.Index]:
			return setPoint(p.Index, 1.05*s.scheduled[p.Index])
		}
	}
	return nil
}

// exchange carries a request to its outstation and the response back, past all
// three sensors. It returns the points that reach the master.
func (r *recording) exchange(due task) []traffic.Point {
	s, net := due.station, &r.network
	packet := s.request(due.command)
	r.capture(atMaster, due.time, packet)
	t := r.crossWAN(due.time, atMaster, packet)
	t, packet = r.crossLAN(t, &net.router, &net.outstation, s, packet)

	points := packet.Points
	if due.command == nil {
		points = r.measure(due.time, s)
	} else {
		r.inspect(t, s, points[0])
		s.execute(points[0])
	}
	if net.busy.cover(t) {
		t += r.around(busyServiceTime, 0.6)
	}
	t += r.around(idleServiceTime, 0.4)

	t, packet = r.crossLAN(t, &net.outstation, &net.router, s, response(packet, points))
	t = r.crossWAN(t, atRouter, packet)
	packet.SrcMAC, packet.DstMAC = masterGateway.mac, masterHost.mac
	r.capture(atMaster, t, packet)
	return packet.Points
}

// request returns the master's next message to the station: the command, or a poll if that is nil.
func (s *station) request(command []traffic.Point) traffic.Message {
	s.sequence = (s.sequence + 1) % 16
	function := read
	if command != nil {
		function, s.lastCommand = directOperate, command[0]
		if command[0].Kind == traffic.SetPoint {
			s.scheduled[command[0].Index] = command[0].Value
		}
	}
	return traffic.Message{
		Src: netip.AddrPortFrom(masterHost.ip, 40000+s.address), SrcMAC: masterHost.mac, SrcUnit: masterAddress,
		Dst: netip.AddrPortFrom(outstationHost.ip, dnp3Port), DstMAC: masterGateway.mac, DstUnit: s.address,
		Role: traffic.Request, Function: function, Sequence: s.sequence, Length: 5 + objectBytes(command), Points: command,
	}
}

func response(request traffic.Message, points []traffic.Point) traffic.Message {
	return traffic.Message{
		Src: request.Dst, Dst: request.Src, SrcUnit: request.DstUnit, DstUnit: request.SrcUnit,
		Role: traffic.Response, Function: answer, Sequence: request.Sequence, Length: 7 + objectBytes(points), Points: points,
	}
}

// pointBytes approximates the encoded size of the kinds of point that are sent.
var pointBytes = [...]uint32{traffic.BinaryInput: 1, traffic.AnalogInput: 5, traffic.SetPoint: 5, traffic.RelayCommand: 13}

func objectBytes(points []traffic.Point) (size uint32) {
	for _, point := range points {
		size += pointBytes[point.Kind]
	}
	return size
}
