// Package simulate draws the alerts of three sensors at an invented utility, with a few attacks among much routine.
package simulate

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"credence/internal/bayes"
	utility "credence/internal/episode/simulate"
	"credence/internal/seed"
	"credence/internal/triage"
)

// The SIEM repeats each alert of the network's IDS, under one signature.
const network, agent, siem = "network IDS", "host agent", "SIEM"

const (
	second triage.Instant = 1000
	minute                = 60 * second
	hour                  = 60 * minute
	day                   = 24 * hour
	// firstDay is Monday, 3 March 2025.
	firstDay = 1740960000 * second
)

const (
	// Days is the length of a log. One attack begins in each stretch of attackGap days after the first.
	Days, attackGap = 21, 3
	workstations    = 60
	// rareSignatures are routine too, but so many that new ones keep turning up.
	rareSignatures = 300
)

var routine = map[string][]string{
	network: {"Cloud storage in use", "Outdated browser", "Expired TLS certificate", "Query for a dynamic DNS name", "SMBv1 session", "Ping sweep"},
	agent:   {"Session opened", "Antivirus updated", "Failed login", "File integrity changed", "Clock out of step with NTP", "Account locked out"},
}

// traces are what an intruder leaves on a host. Administrators leave them too.
var traces = []string{"New local account", "Command run as administrator", "Scheduled task created", "Audit log cleared", "Unsigned program started"}

type recorder struct {
	rng    *rand.Rand
	hosts  []string
	alerts []triage.Alert
}

// Utility returns the alerts in time order, and the attacks.
func Utility(parent uint64) (alerts []triage.Alert, attacks []triage.Attack) {
	r := recorder{rng: seed.Rand(parent, "triage")}
	stations := utility.Stations()
	for _, station := range stations {
		if station.Address != "" {
			r.hosts = append(r.hosts, station.Address)
		}
	}
	for i := range workstations {
		r.hosts = append(r.hosts, fmt.Sprint("10.1.1.", i+1))
	}
	r.background()
	for from := attackGap * day; from < Days*day; from += attackGap * day {
		attacks = append(attacks, r.attack(stations, from+r.within((attackGap-1)*day)))
	}
	slices.SortStableFunc(r.alerts, func(a, b triage.Alert) int { return cmp.Compare(a.Time, b.Time) })
	return r.alerts, attacks
}

func (r *recorder) within(span triage.Instant) triage.Instant {
	return triage.Instant(r.rng.Int64N(int64(span)))
}

func pick(rng *rand.Rand, from []string) string { return from[rng.IntN(len(from))] }

func (r *recorder) outsider() string {
	return fmt.Sprintf("198.18.%d.%d", r.rng.IntN(8), 1+r.rng.IntN(250))
}

// burst adds alerts about a second apart, and returns the time of the last.
func (r *recorder) burst(at triage.Instant, count int, sensor, signature, source, target string) triage.Instant {
	for range count {
		at += r.within(2 * second)
		alert := triage.Alert{Time: firstDay + at/second*second, Sensor: sensor, Signature: signature, Source: source, Target: target}
		if r.alerts = append(r.alerts, alert); sensor == network {
			alert.Sensor, alert.Signature = siem, "IDS event"
			r.alerts = append(r.alerts, alert)
		}
	}
	return at
}

// size has a Pareto tail.
func (r *recorder) size() int { return int(min(60, math.Exp(r.rng.ExpFloat64()/1.5))) }

// officeHours returns a time of which five in six fall between 08:00 and 18:00.
func (r *recorder) officeHours() triage.Instant {
	if r.rng.Float64() < 0.3 {
		return r.within(Days * day)
	}
	return r.within(Days)*day + 8*hour + r.within(10*hour)
}

func (r *recorder) background() {
	raise := func(sensor, signature, host string, aDay float64) {
		for range int(aDay*Days + r.rng.Float64()) {
			if sensor == network {
				r.burst(r.officeHours(), r.size(), sensor, signature, host, r.outsider())
			} else {
				r.burst(r.officeHours(), r.size(), sensor, signature, "", host)
			}
		}
	}
	for _, sensor := range []string{network, agent} {
		for rank, signature := range routine[sensor] {
			for _, host := range r.hosts {
				raise(sensor, signature, host, 12*math.Exp(r.rng.NormFloat64())/math.Pow(float64(rank+1), 1.5))
			}
		}
		for rank := range rareSignatures {
			for range 3 {
				raise(sensor, fmt.Sprint("Policy rule ", 1000+rank), pick(r.rng, r.hosts), 2/math.Pow(float64(rank+1), 1.2))
			}
		}
	}
	for night := range triage.Instant(Days) {
		r.burst(night*day+2*hour, 300+r.rng.IntN(300), network, "Large file transfer", r.hosts[4], r.hosts[3])
		r.leaveTraces(night*day+9*hour+r.within(8*hour), pick(r.rng, r.hosts), 0.3)
	}
}

func (r *recorder) leaveTraces(at triage.Instant, host string, chance float64) triage.Instant {
	for _, trace := range traces {
		if r.rng.Float64() < chance {
			at = r.burst(at+r.within(minute), r.size(), agent, trace, "", host)
		}
	}
	return at
}

// attack goes from an entry point as far as its exploits succeed. Each sensor misses a step at times.
func (r *recorder) attack(stations []utility.Station, began triage.Instant) triage.Attack {
	type foothold struct {
		at   triage.Instant
		host string
	}
	attack, reached := triage.Attack{Start: firstDay + began}, map[string]foothold{}
	entries := slices.IndexFunc(stations, func(s utility.Station) bool { return s.Gate != bayes.Entry })
	entry := r.rng.IntN(entries)
	for i, station := range stations {
		from, successes := foothold{began, r.outsider()}, 0
		for _, exploit := range station.Exploits {
			if parent, ok := reached[exploit.From]; ok && r.rng.Float64() < exploit.Probability {
				from, successes = parent, successes+1
			}
		}
		if i != entry && (successes == 0 || station.Gate == bayes.AND && successes < len(station.Exploits)) {
			continue
		}
		at := from.at + 2*minute + r.within(15*minute)
		if station.Address != "" {
			if r.rng.Float64() < 0.85 {
				at = r.burst(at, 2*r.size(), network, station.Message, from.host, station.Address)
			}
			at = r.leaveTraces(at, station.Address, 0.4)
			attack.Hosts = append(attack.Hosts, station.Address)
		}
		reached[station.Name], attack.End = foothold{at, cmp.Or(station.Address, from.host)}, max(attack.End, firstDay+at)
	}
	return attack
}
