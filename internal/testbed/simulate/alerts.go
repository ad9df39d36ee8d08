package simulate

import (
	"credence/internal/testbed"
	"credence/internal/traffic"
)

const (
	arpAlert      = "ARP reply changes a known address"
	tripAlert     = "DNP3 direct operate trips a breaker"
	setPointAlert = "DNP3 direct operate halves a set-point"
	pingAlert     = "ICMP echo burst"

	// The chances that the intrusion detector reports what its rules match.
	arpAlertRate     = 0.6
	commandAlertRate = 0.9
)

func (r *recording) alert(t float64, message string, rate float64) {
	if r.chance(rate) {
		r.alerts = append(r.alerts, testbed.Alert{Time: r.clock(t), Message: message})
	}
}

// inspect applies the detector's rules to a command that reaches a station.
// They cannot tell the operator's commands from the intruder's.
func (r *recording) inspect(t float64, s *station, command traffic.Point) {
	switch {
	case command.Opens:
		r.alert(t, tripAlert, commandAlertRate)
	case command.Kind == traffic.SetPoint && command.Value < s.setPoints[command.Index]/2:
		r.alert(t, setPointAlert, commandAlertRate)
	}
}

// falseAlerts adds the alerts caused by hosts that take no part in DNP3.
func (r *recording) falseAlerts() {
	for _, t := range r.arrivals(200) {
		r.alert(t, arpAlert, 1)
	}
	for _, t := range r.arrivals(90) {
		r.alert(t, pingAlert, 1)
	}
}
