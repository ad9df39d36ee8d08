package episode

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"credence/internal/halt"
	"credence/internal/seed"
)

// The bounds of a gap, in seconds.
const minGap, maxGap = 5 * 60, 24 * 60 * 60

// waits counts the alerts by the wait since another node touched their host. Bin
// k ends at 2^k seconds, and the last takes all the rest.
type waits [19]float64

// findGap returns the gap that the alerts call for. It compares their waits with
// those after the times are shuffled, which keeps busy hours and busy hosts but
// breaks every chain. The gap is a multiple of the wait by which the excess is
// nearly all in, since a step's cause can lie further back than the last alert.
func findGap(stop halt.Signal, networks [][]alert, hosts int, byTime bool) float64 {
	const significant, marked, covered, margin = 3, 0.25, 0.9, 8
	var observed, chance waits
	rng := seed.Rand(0, "gap")
	for _, alerts := range networks {
		bursts := foldBursts(stop, alerts, byTime)
		observed.count(bursts, hosts)
		rng.Shuffle(len(bursts), func(i, j int) {
			stop.Check()
			bursts[i], bursts[j] = bursts[j], bursts[i]
			bursts[i].at, bursts[j].at = bursts[j].at, bursts[i].at
		})
		chance.count(bursts, hosts)
	}
	var excess []float64
	waiting, total := floats.Sum(observed[:]), 0.0
	waitingByChance := waiting
	for k := 0; k < len(observed)-1 && waitingByChance > 0; k++ {
		expected := waiting * chance[k] / waitingByChance
		if more := observed[k] - expected; more > max(significant*math.Sqrt(2*expected+1), marked*expected) {
			total += more
		}
		excess = append(excess, total)
		waiting, waitingByChance = waiting-observed[k], waitingByChance-chance[k]
	}
	bin, _ := slices.BinarySearch(excess, covered*total)
	return min(max(math.Ldexp(margin, bin), minGap), maxGap)
}

// foldBursts returns the first of each run of equal alerts that no gap could part.
func foldBursts(stop halt.Signal, alerts []alert, byTime bool) (bursts []alert) {
	last := map[alert]float64{}
	for _, a := range alerts {
		stop.Check()
		kind := alert{node: a.node, source: a.source, target: a.target}
		if before, known := last[kind]; !known || a.at-before > minGap {
			if bursts = append(bursts, a); byTime {
				bursts[len(bursts)-1].target = 0
			}
		}
		last[kind] = a.at
	}
	return bursts
}

func (w *waits) count(bursts []alert, hosts int) {
	touched := make([]*alert, hosts)
	for i := range bursts {
		a, bin := &bursts[i], len(w)-1
		place := Step{Source: a.source, Target: a.target}.Place()
		if before := touched[place]; before != nil && before.node != a.node {
			_, exponent := math.Frexp(a.at - before.at)
			bin = min(max(exponent, 0), bin)
		}
		w[bin]++
		touched[place], touched[a.target] = a, a
	}
}
