package simulate

import (
	"credence/internal/bayes"
	"credence/internal/halt"
	"credence/internal/seed"
)

// Station is a node of the invented utility, with what its sensors would say.
type Station struct {
	bayes.ModelNode
	// Address is "" where no sensor looks.
	Address, Message string
}

// Stations returns an invented utility, parents first: an office, a
// control centre and two substations.
func Stations() []Station {
	const office, centre, north, south = "Office", "Control centre", "North", "South"
	via := func(from, name string, probability float64) bayes.Exploit {
		return bayes.Exploit{From: from, Name: name, Probability: probability, Assumed: true}
	}
	entry := func(name, site string, chance float64) bayes.ModelNode {
		return bayes.ModelNode{Name: name, Substation: site, Gate: bayes.Entry, Leak: chance}
	}
	gate := func(kind bayes.Gate, name, site string, value float64, exploits ...bayes.Exploit) bayes.ModelNode {
		return bayes.ModelNode{Name: name, Substation: site, Gate: kind, Value: value, Exploits: exploits}
	}
	return []Station{
		{entry("Office PC", office, 0.45), "10.1.0.21", "Macro document fetches a payload"},
		{entry("Vendor VPN", centre, 0.35), "10.2.0.2", "VPN login from an unknown network"},
		{entry("Field laptop", south, 0.3), "10.4.0.50", "Program started from a USB drive"},
		{gate(bayes.OR, "Domain controller", office, 0,
			via("Office PC", "Kerberos ticket cracking", 0.7)),
			"10.1.0.5", "Directory replication by a workstation"},
		{gate(bayes.OR, "Historian", centre, 10,
			via("Office PC", "SQL injection in reports", 0.6), via("Vendor VPN", "Default database password", 0.55)),
			"10.2.0.20", "Database starts a command shell"},
		{gate(bayes.OR, "Jump host", centre, 0,
			via("Domain controller", "Reused administrator hash", 0.7), via("Vendor VPN", "Remote desktop without a second factor", 0.65)),
			"10.2.0.10", "Remote desktop session out of hours"},
		{gate(bayes.OR, "Engineering workstation", centre, 0,
			via("Jump host", "Unpatched file sharing", 0.6), via("Field laptop", "Infected project file", 0.65)),
			"10.2.0.30", "New service installed remotely"},
		{gate(bayes.OR, "SCADA server", centre, 40,
			via("Historian", "Trusted OPC link", 0.6), via("Jump host", "Shared operator account", 0.55)),
			"10.2.0.40", "OPC call from a new client"},
		{gate(bayes.OR, "Relay settings archive", centre, 0, via("Engineering workstation", "Open file share", 0.8)), "", ""},
		{gate(bayes.OR, "North gateway", north, 0, via("SCADA server", "DNP3 without authentication", 0.7)), "10.3.0.1", "DNP3 cold restart"},
		{gate(bayes.OR, "South gateway", south, 0,
			via("SCADA server", "DNP3 without authentication", 0.55), via("Field laptop", "Open maintenance port", 0.6)),
			"10.4.0.1", "Gateway configuration replaced"},
		{gate(bayes.OR, "North HMI", north, 0,
			via("North gateway", "VNC without a password", 0.65), via("Engineering workstation", "Unsigned display update", 0.55)),
			"10.3.0.10", "VNC session to an operator panel"},
		{gate(bayes.AND, "North protection relay", north, 80,
			via("North gateway", "Telnet to the relay", 0.9), via("Relay settings archive", "Stored relay password", 0.85)),
			"10.3.0.21", "Relay settings group changed"},
		{gate(bayes.OR, "North breaker", north, 100,
			via("North HMI", "Operator command", 0.65), via("North protection relay", "Forged GOOSE trip", 0.8)),
			"10.3.0.31", "Breaker opened without a switching order"},
		{gate(bayes.OR, "South tap changer", south, 70,
			via("South gateway", "Modbus write without authentication", 0.7)),
			"10.4.0.31", "Modbus write to the tap position"},
	}
}

var utilityRoutine = []string{
	"Ping sweep", "Failed SSH login", "SNMP request with a default community", "Expired TLS certificate", "Query for a dynamic DNS name",
	"Cloud storage in use", "Outdated browser", "SMBv1 session", "Clock out of step with NTP", "Antivirus update failed",
	"Password sent in clear text", "Account locked out",
}

// Utility returns a month of alerts at the invented utility, in which attackers
// move from station to station. A signature is a Station's Message, or routine.
func Utility(parent uint64) []Alert {
	model, place := &bayes.Model{}, site{routine: utilityRoutine, inside: addresses(10, 1, 1, 200), outside: outsiders()}
	for _, station := range Stations() {
		model.Nodes = append(model.Nodes, station.ModelNode)
		place.signatures, place.targets = append(place.signatures, station.Message), append(place.targets, station.Address)
		if station.Address != "" {
			place.inside = append(place.inside, station.Address)
		}
	}
	settings := DefaultSettings()
	settings.Pivots = true
	return place.log(halt.Never, model, settings, seed.Rand(parent, "utility"))
}
