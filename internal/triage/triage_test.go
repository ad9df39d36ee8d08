package triage

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/seed"
)

const minute, hour, day = windowLength, 60 * minute, 24 * hour

// noon is on the fourth day of a log that starts at 0.
const noon = 3*day + 12*hour

// routine returns days of alerts that two independent sensors raise on ten hosts.
func routine(days Instant, rng *rand.Rand) (alerts []Alert) {
	for range days * 2000 {
		alerts = append(alerts, Alert{
			Time: Instant(rng.Int64N(int64(days * day))), Sensor: []string{"ids", "agent"}[rng.IntN(2)],
			Signature: fmt.Sprint("routine ", rng.IntN(4)), Target: fmt.Sprint("host", rng.IntN(10)),
		})
	}
	return alerts
}

func burst(at Instant, count int, sensor, signature, target string) []Alert {
	return slices.Repeat([]Alert{{Time: at, Sensor: sensor, Signature: signature, Target: target}}, count)
}

func inOrder(alerts ...[]Alert) []Alert {
	return slices.SortedStableFunc(slices.Values(slices.Concat(alerts...)), func(a, b Alert) int { return cmp.Compare(a.Time, b.Time) })
}

func closedInto(incidents *[]Incident) func(Incident) {
	return func(i Incident) {
		if !i.Open {
			*incidents = append(*incidents, i)
		}
	}
}

func triaged(budget float64, alerts ...[]Alert) (incidents []Incident, _ Summary) {
	work := New(Settings{FalseAlarms: budget}, closedInto(&incidents))
	for _, alert := range inOrder(alerts...) {
		work.Add(alert)
	}
	summary := work.Finish()
	return incidents, summary
}

// outline words incidents by their minutes from noon.
func outline(incidents []Incident) []string {
	slices.SortStableFunc(incidents, func(a, b Incident) int { return cmp.Compare(a.Start, b.Start) })
	return lists.Map(incidents, func(i Incident) string {
		return fmt.Sprint(i.Start.Window()-noon.Window(), "-", i.End.Window()-noon.Window(), i.Hosts)
	})
}

func everyMinute(from, until Instant, count int, signature, target string) (alerts []Alert) {
	for at := from; at < until; at += minute {
		alerts = append(alerts, burst(at, count, "ids", signature, target)...)
	}
	return alerts
}

func TestWhatBecomesAnIncident(t *testing.T) {
	strong := burst(noon, 300, "ids", "exploit", "host1")
	weak := func(after Instant, host string) []Alert { return burst(noon+after, 1, "agent", "new account", host) }
	between := func(alerts []Alert, source string) []Alert {
		return lists.Map(alerts, func(a Alert) Alert { a.Source = source; return a })
	}
	for name, c := range map[string]struct {
		alerts [][]Alert
		want   []string
	}{
		"routine alone":          {nil, nil},
		"weak evidence alone":    {[][]Alert{weak(0, "host1")}, nil},
		"a flood of the routine": {[][]Alert{burst(noon, 300, "ids", "routine 0", "host1")}, []string{"0-0 [host1]"}},
		"two sensors agree":      {[][]Alert{weak(0, "host1"), burst(noon, 1, "ids", "odd", "host1")}, []string{"0-0 [host1]"}},
		"or differ on the host":  {[][]Alert{weak(0, "host1"), burst(noon, 1, "ids", "odd", "host2")}, nil},
		"weak after strong":      {[][]Alert{strong, weak(30*minute, "host1")}, []string{"0-0 [host1]", "30-30 [host1]"}},
		"weak before strong":     {[][]Alert{strong, weak(-30*minute, "host1")}, []string{"-30--30 [host1]", "0-0 [host1]"}},
		"weak long after":        {[][]Alert{strong, weak(5*hour, "host1")}, []string{"0-0 [host1]"}},
		"weak elsewhere":         {[][]Alert{strong, weak(10*minute, "host2")}, []string{"0-0 [host1]"}},
		"weak where it touched": {
			[][]Alert{strong, between(burst(noon+2*minute, 1, "ids", "routine 0", "host2"), "host1"), weak(10*minute, "host2")},
			[]string{"0-2 [host1]", "10-10 [host2]"},
		},
		"weak from its outsider": {
			[][]Alert{between(strong, "203.0.113.9"), between(weak(10*minute, "host2"), "203.0.113.9"), between(weak(20*minute, "host3"), "203.0.113.7")},
			[]string{"0-0 [host1]", "10-10 [host2]"},
		},
		"a call to the outside": {[][]Alert{between(burst(noon, 300, "ids", "beacon", "203.0.113.9"), "10.0.0.1")}, []string{"0-0 [10.0.0.1]"}},
		"no host":               {[][]Alert{burst(noon, 300, "ids", "exploit", "")}, []string{"0-0 [(no host)]"}},
		"hosts hit together":    {[][]Alert{strong, burst(noon, 200, "ids", "exploit", "host2")}, []string{"0-0 [host1 host2]"}},
		"one of them for long": {
			[][]Alert{everyMinute(noon, noon+20*minute, 300, "exploit", "host1"), burst(noon, 200, "ids", "exploit", "host2")},
			[]string{"0-0 [host2]", "0-19 [host1]"},
		},
		"an attack that goes on": {[][]Alert{everyMinute(noon, noon+4*day, 30, "exploit", "host1")}, []string{"0-5759 [host1]"}},
	} {
		// Where so little happens, a larger budget would be spent on weak evidence alone.
		incidents, _ := triaged(0.05, append(c.alerts, routine(8, seed.Rand(1)))...)
		if got := outline(incidents); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAnAttackThatRecursStaysUnusual(t *testing.T) {
	alerts := routine(8, seed.Rand(2))
	for at := noon; at < noon+3*day; at += hour {
		alerts = append(alerts, burst(at, 100, "ids", "exploit", "host1")...)
	}
	if incidents, _ := triaged(1, alerts); len(incidents) != 72 {
		t.Errorf("%d of 72 hourly attacks were raised", len(incidents))
	}
}

func TestAChangeOfTheWholeNetworkBecomesRoutine(t *testing.T) {
	alerts := routine(6, seed.Rand(3))
	for host := range 10 {
		alerts = append(alerts, everyMinute(noon, 6*day, 20, "mail fetched", fmt.Sprint("host", host))...)
	}
	incidents, _ := triaged(1, alerts)
	if len(incidents) == 0 || slices.ContainsFunc(incidents, func(i Incident) bool { return i.End > noon+12*hour }) {
		t.Errorf("got %q, want some hours", outline(incidents))
	}
}

func TestANightlyJobBecomesRoutine(t *testing.T) {
	alerts := routine(20, seed.Rand(3))
	for at := noon; at < 20*day; at += day {
		alerts = append(alerts, burst(at, 500, "ids", "backup", "host1")...)
	}
	if incidents, _ := triaged(1, alerts); len(incidents) < 2 || len(incidents) > 5 {
		t.Errorf("got %q, want the first few nights", outline(incidents))
	}
}

// uneven returns alerts with a long tail of rare signatures, hosts and sizes, and no attack.
func uneven(days Instant, hosts, aDay int, rng *rand.Rand) (alerts []Alert) {
	signatures, targets := rand.NewZipf(rng, 1.6, 2, 5000), rand.NewZipf(rng, 1.1, 10, uint64(hosts))
	for range int(days) * aDay {
		size := int(min(500, math.Exp(rng.ExpFloat64()/2)))
		alerts = append(alerts, burst(Instant(rng.Int64N(int64(days*day))), size,
			fmt.Sprint("sensor", rng.IntN(3)), fmt.Sprint("rule ", signatures.Uint64()), fmt.Sprint("host", targets.Uint64()))...)
	}
	return alerts
}

func TestFalseAlarmsKeepToTheirBudget(t *testing.T) {
	const days = 20
	for _, size := range []struct{ hosts, aDay int }{{5, 500}, {2000, 8000}} {
		alerts, fewer := uneven(days, size.hosts, size.aDay, seed.Rand(4)), -1
		for _, budget := range []float64{0.2, 1, 5} {
			incidents, _ := triaged(budget, alerts)
			if rate := float64(len(incidents)) / days; rate > 1.3*budget || len(incidents) <= fewer {
				t.Errorf("%d hosts, a budget of %g: %g a day", size.hosts, budget, rate)
			}
			fewer = len(incidents)
		}
	}
}

func TestARepeatingSensorCountsOnce(t *testing.T) {
	alerts := uneven(12, 10, 1000, seed.Rand(5))
	copies := lists.Map(lists.Where(alerts, func(a Alert) bool { return a.Sensor == "sensor0" }), func(a Alert) Alert {
		a.Sensor, a.Signature = "siem", "forwarded "+a.Signature
		return a
	})
	once, _ := triaged(5, alerts)
	twice, summary := triaged(5, alerts, copies)
	if len(once) < 5 || !slices.Equal(outline(once), outline(twice)) {
		t.Fatalf("alone %q, repeated %q", outline(once), outline(twice))
	}
	for i := range once {
		if a, b := once[i].Peaks[0].Belief, twice[i].Peaks[0].Belief; math.Abs(a-b) > 1e-9 {
			t.Errorf("belief %g became %g", a, b)
		}
	}
	if want := []Repeat{{"sensor0", "siem", 1}, {"siem", "sensor0", 1}}; !slices.Equal(summary.Repeats, want) {
		t.Errorf("got %v, want %v", summary.Repeats, want)
	}
}

func TestLaterAlertsChangeNothingThatWasTold(t *testing.T) {
	alerts := inOrder(uneven(6, 10, 1000, seed.Rand(6)))
	whole, _ := triaged(24, alerts)
	part, _ := triaged(24, lists.Where(alerts, func(a Alert) bool { return a.Time < noon }))
	told := func(i Incident) bool { return max(i.End, i.Raised) < noon-10*minute }
	if whole, part = lists.Where(whole, told), lists.Where(part, told); len(part) < 5 || !reflect.DeepEqual(whole, part) {
		t.Errorf("whole %q, part %q", outline(whole), outline(part))
	}
}

// eventful draws an hour of floods on a few hosts.
func eventful(t *rapid.T) (alerts []Alert) {
	for range rapid.IntRange(1, 25).Draw(t, "events") {
		from := noon + minute*Instant(rapid.IntRange(0, 60).Draw(t, "start"))
		alerts = append(alerts, everyMinute(from, from+minute*Instant(rapid.IntRange(1, 9).Draw(t, "minutes")), rapid.SampledFrom([]int{1, 80}).Draw(t, "size"),
			rapid.SampledFrom([]string{"a", "b"}).Draw(t, "signature"), rapid.SampledFrom([]string{"v", "w", "x", "y"}).Draw(t, "host"))...)
	}
	return alerts
}

func TestAnIncidentListsOnlyHostsAndTimesWithEvidence(t *testing.T) {
	background := inOrder(routine(3, seed.Rand(7)))
	rapid.Check(t, func(t *rapid.T) {
		events := inOrder(eventful(t))
		incidents, _ := triaged(1, background, events)
		listed := map[string]bool{}
		for _, i := range incidents {
			for _, host := range i.Hosts {
				own := lists.Where(events, func(a Alert) bool { return a.Target == host && i.Start <= a.Time && a.Time <= i.End })
				if len(own) == 0 || 2*(own[len(own)-1].Time-own[0].Time+minute) < i.End-i.Start+minute {
					t.Fatalf("%q lists %s, which has %d alerts in it", outline([]Incident{i}), host, len(own))
				}
				for _, a := range own {
					listed[fmt.Sprint(host, a.Time)] = true
				}
			}
		}
		for at := 0; at+79 < len(events); at++ {
			if a := events[at]; a == events[at+79] && !listed[fmt.Sprint(a.Target, a.Time)] {
				t.Fatalf("%q lack the flood of %v", outline(incidents), a)
			}
		}
	})
}

func TestALiveLogGivesTheSameIncidents(t *testing.T) {
	rng := seed.Rand(8)
	alerts := inOrder(uneven(10, 10, 1000, rng))
	want, _ := triaged(8, alerts)
	var got []Incident
	open := map[int]bool{}
	follower := New(Settings{FalseAlarms: 8}, func(i Incident) {
		if isOpen, known := open[i.Number]; !isOpen && (known || !i.Open) {
			t.Errorf("incident %d is reported out of turn", i.Number)
		}
		open[i.Number] = i.Open
		closedInto(&got)(i)
	}).Follow()
	// Each alert is up to 20 s on its way, and time passes between them.
	arrivals := inOrder(lists.Map(alerts, func(a Alert) Alert {
		a.Source, a.Time = fmt.Sprint(int64(a.Time)), a.Time+Instant(rng.IntN(20_000))
		return a
	}))
	now := Instant(0)
	for i, a := range arrivals {
		for ; now+5000 < a.Time; now += 5000 {
			follower.Tick(now, now)
		}
		now = a.Time
		_, _ = fmt.Sscan(a.Source, &a.Time)
		if a.Source = ""; !follower.Add(a, now) {
			t.Fatalf("alert %d came too late", i)
		}
		if i == len(alerts)/2 && follower.Add(alerts[0], now) {
			t.Error("an alert of days ago was in time")
		}
	}
	if summary := follower.Finish(); summary.Late != 1 || len(want) < 5 || !reflect.DeepEqual(got, want) {
		t.Errorf("%d late; got %q, want %q", summary.Late, outline(got), outline(want))
	}
}

func TestANumberStaysWithTheHostsThatItOpenedOn(t *testing.T) {
	var got []string
	work := New(Settings{FalseAlarms: 0.05}, func(i Incident) { got = append(got, fmt.Sprint(i.Number, i.Open, i.Hosts)) })
	brief, long := burst(noon, 200, "ids", "exploit", "host1"), everyMinute(noon+minute, noon+20*minute, 300, "exploit", "host2")
	for _, a := range inOrder(routine(4, seed.Rand(1)), brief, long) {
		work.Add(a)
	}
	if want := []string{"1 true [host1]", "1 true [host2 host1]", "1 false [host1]", "2 true [host2]", "2 false [host2]"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAFastSensorMakesNoAlertLate(t *testing.T) {
	alerts := inOrder(burst(0, 5, "ids", "first", "host1"), routine(1, seed.Rand(9)))
	// The log comes as it is written, a hundred times as fast, or at once.
	for speed, start := range map[Instant]Instant{1: 0, 100: 500 * day, day: 500 * day} {
		follower, now := New(Settings{FalseAlarms: 1}, func(Incident) {}).Follow(), start
		for _, a := range alerts {
			for ; now+1000 <= start+a.Time/speed; now += 1000 {
				follower.Tick(now, now)
			}
			if a.Sensor == "ids" {
				a.Time += 9 * minute
			}
			follower.Add(a, now)
		}
		if summary := follower.Finish(); summary.Late != 0 {
			t.Errorf("at speed %d, %d came too late", speed, summary.Late)
		}
	}
}

func TestAStrayTimeMakesNoAlertLate(t *testing.T) {
	follower, alerts := New(Settings{FalseAlarms: 1}, func(Incident) {}).Follow(), inOrder(routine(1, seed.Rand(9)))
	for _, a := range slices.Insert(alerts, 100, burst(400*day, 1, "ids", "routine 0", "host1")...) {
		follower.Add(a, 500*day)
	}
	if summary := follower.Finish(); summary.Late != 0 {
		t.Errorf("%d came too late", summary.Late)
	}
}

func TestSilenceClosesALiveIncident(t *testing.T) {
	var reports []bool
	follower := New(Settings{FalseAlarms: 1}, func(i Incident) { reports = append(reports, i.Open) }).Follow()
	for _, a := range inOrder(routine(3, seed.Rand(10)), burst(noon, 300, "ids", "exploit", "host1")) {
		follower.Add(a, a.Time)
	}
	for _, c := range []struct {
		after Instant
		want  []bool
	}{{minute, nil}, {2 * minute, []bool{true}}, {7 * minute, []bool{true}}, {8 * minute, []bool{true, false}}} {
		if follower.Tick(noon+c.after, noon+c.after); !slices.Equal(reports, c.want) {
			t.Errorf("after %d minutes: %v, want %v", c.after/minute, reports, c.want)
		}
	}
}

func TestLearningIsToldAndHistorySparesIt(t *testing.T) {
	alerts := inOrder(routine(4, seed.Rand(11)), burst(hour, 5000, "ids", "first", "host1"), burst(10*hour, 5000, "ids", "grave", "host1"),
		burst(11*hour, 50, "ids", "slight", "host2"), burst(noon, 50, "ids", "exploit", "host3"))
	all, summary := triaged(1, alerts)
	if len(all) != 2 || all[0].Evidence[0].Name != "grave" || summary.Learned.Window()/60 != LearningHours {
		t.Fatalf("got %q, learned at %v", outline(all), summary.Learned.Time())
	}
	var later []Incident
	work := New(Settings{FalseAlarms: 1}, closedInto(&later))
	work.ReportFrom(3 * day)
	for _, a := range alerts {
		work.Add(a)
	}
	if work.Finish(); len(later) != 1 || later[0].Number != 1 || !reflect.DeepEqual(later[0].Peaks, all[1].Peaks) {
		t.Errorf("after history: %q", outline(later))
	}
}

func TestLogsAreMergedInTimeOrder(t *testing.T) {
	rng := seed.Rand(12)
	alerts, logs := uneven(3, 100, 30_000, rng), []*Log{{}, {}}
	for i := range alerts {
		alerts[i].Time -= day
		logs[min(1, rng.IntN(8))].Add(alerts[i])
	}
	counts, last := map[Alert]int{}, Instant(math.MinInt64)
	logs[0].Seal()
	logs[1].Seal()
	for a := range Merge(halt.Never, logs...) {
		if a.Time < last {
			t.Fatalf("%v comes after %v", a.Time, last)
		}
		last, counts[a] = a.Time, counts[a]+1
	}
	for _, a := range alerts {
		if counts[a]--; counts[a] == 0 {
			delete(counts, a)
		}
	}
	if len(counts) > 0 || len(logs[1].blocks) < 2 {
		t.Errorf("%d alerts differ, in %d blocks", len(counts), len(logs[1].blocks))
	}
}
