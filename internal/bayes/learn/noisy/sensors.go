package noisy

import (
	"math"
	"math/bits"
	"math/rand/v2"

	"gonum.org/v1/gonum/mathext"

	"credence/internal/bayes"
)

// rates are a sensor's chances of an alert on a safe node, over calm and busy rows together, and of none on a compromised one.
type rates [2]float64

const falseAlert, miss = 0, 1

// A sensor that errs more often than maxRate would pass for the opposite of its node.
const minRate, maxRate = 1e-5, 0.7

// beta is a Beta distribution. Its mean is a/(a+b), and it is the narrower the larger they are.
type beta struct{ a, b, logScale float64 }

func newBeta(a, b float64) beta { return beta{a, b, mathext.Lbeta(a, b)} }

func betaOf(mean, a float64) beta { return newBeta(a, a*(1-mean)/mean) }

func (d beta) mean() float64 { return d.a / (d.a + d.b) }

// logDensity is that of the logit of p.
func (d beta) logDensity(p float64) float64 {
	return d.a*math.Log(p) + d.b*math.Log(1-p) - d.logScale
}

// redraw takes Metropolis steps for the distribution that some rates come from. The logs of its mean and its first
// parameter have flat priors. That parameter is at least 1, or a sensor far worse than the others would stand in for a missing edge.
func (d *beta) redraw(rates []float64, rng *rand.Rand) {
	fit := func(d beta) (sum float64) {
		for _, rate := range rates {
			sum += d.logDensity(rate)
		}
		return sum
	}
	for range 12 {
		a := d.a * math.Exp(0.4*rng.NormFloat64())
		mean := d.mean() * math.Exp(rng.NormFloat64()/math.Sqrt(math.Sqrt(a*d.a)*float64(len(rates))))
		if other := betaOf(mean, a); 1 <= a && a <= 200 && 10*minRate < mean && mean < maxRate/2 && fit(other)+rng.ExpFloat64() > fit(*d) {
			*d = other
		}
	}
}

// busyness is a hidden common cause. In a share of the rows it multiplies each sensor's false alerts by a factor of its own.
// A row's being busy is summed out wherever a state is drawn, as a row full of alerts must pass between an attack and a busy hour in one step.
type busyness struct {
	share, factor float64
	factors       []float64
	// lifts holds, for each node, the evidence for a busy row in its alert and in its silence, if it is safe.
	lifts [][2]int32
	// odds holds each row's log odds of being busy, given the states.
	odds []int32
}

const (
	// factorAlerts is how many false alerts the shared factor is worth to a sensor's own.
	factorAlerts = 30
	// With a factor over maxFactor, the cause would stand in for the attack itself.
	maxFactor = 20
)

// falseRates returns a sensor's chances of a false alert in a calm row and in a busy one.
func (c *chain) falseRates(node int) (calm, busy float64) {
	factor := c.busy.factors[node]
	calm = c.families[node].drawn.rates[falseAlert] / (1 + c.busy.share*(factor-1))
	return calm, min(0.95, calm*factor)
}

// setTicks finds what a node's alert and its silence say of its state, in a calm row.
func (c *chain) setTicks(node int) {
	calm, _ := c.falseRates(node)
	missed := c.families[node].drawn.rates[miss]
	c.says[node] = [2]int32{ticksOf((1 - missed) / calm), ticksOf(missed / (1 - calm))}
}

// setOdds finds the rows' odds of being busy afresh.
func (c *chain) setOdds() {
	prior := ticksOf(c.busy.share / (1 - c.busy.share))
	for row := range c.busy.odds {
		c.busy.odds[row] = prior
	}
	for node := range c.state {
		calm, busy := c.falseRates(node)
		c.busy.lifts[node] = [2]int32{ticksOf(busy / calm), ticksOf((1 - busy) / (1 - calm))}
		c.setTicks(node)
	}
	c.shiftOdds(bayes.Indices(len(c.state)), 1)
}

// shiftOdds adds to the rows' odds what some nodes say where they are safe, or with the sign -1 takes it away.
func (c *chain) shiftOdds(nodes []int, sign int32) {
	for _, node := range nodes {
		for w, on := range c.state[node] {
			odds := (*[64]int32)(c.busy.odds[64*w:])
			for report, rows := range [2]uint64{c.alerts[node][w] &^ on, c.quiets[node][w] &^ on} {
				for lift := sign * c.busy.lifts[node][report]; rows != 0; rows &= rows - 1 {
					odds[bits.TrailingZeros64(rows)&63] += lift
				}
			}
		}
	}
	c.work += len(nodes) * len(c.busy.odds)
}

// redrawBusyness draws which rows are busy, and estimates the share and the factors from that.
func (c *chain) redrawBusyness() {
	busy, some := make(bayes.Bits, len(c.all)), make(bayes.Bits, len(c.all))
	for row, odds := range c.busy.odds {
		if ratio := ratioOfTicks[tickIndex(odds)]; c.rng.Float64()*(1+ratio) < ratio {
			busy[row/64] |= 1 << (row % 64) & c.all[row/64]
		}
	}
	c.busy.share = min(0.5, (c.both(busy, c.all)+1)/(c.both(c.all, c.all)+10))
	seen, expected, seenInAll, expectedInAll := make([]float64, len(c.state)), make([]float64, len(c.state)), 1.0, 1.0
	for node, state := range c.state {
		for w, on := range state {
			some[w] = c.alerts[node][w] &^ on
		}
		alerts := c.both(some, c.all)
		seen[node] = c.both(some, busy)
		for w, on := range state {
			some[w] |= c.quiets[node][w] &^ on
		}
		rows := c.both(some, busy)
		expected[node] = rows * (alerts - seen[node] + 0.1) / (c.both(some, c.all) - rows + 1)
		seenInAll, expectedInAll = seenInAll+seen[node], expectedInAll+expected[node]
	}
	c.busy.factor = min(maxFactor, max(1, seenInAll/expectedInAll))
	for node := range c.state {
		c.busy.factors[node] = min(maxFactor, max(1, (seen[node]+factorAlerts)/(expected[node]+factorAlerts/c.busy.factor)))
	}
	c.setOdds()
}

// busyGain returns by how much the hidden cause raises the log-likelihood of the false alerts.
func (c *chain) busyGain() (gain float64) {
	for w, rows := range c.all {
		for ; rows != 0; rows &= rows - 1 {
			gain += c.weightOf(w) * (math.Log(1-c.busy.share) + float64(softplusOf(c.busy.odds[64*w+bits.TrailingZeros64(rows)]))/ticksPerNat)
		}
	}
	for node, on := range c.state {
		calm, _ := c.falseRates(node)
		alerts, quiets := c.both(c.alerts[node], c.all)-c.both(c.alerts[node], on), c.both(c.quiets[node], c.all)-c.both(c.quiets[node], on)
		rate := (alerts + 0.5) / (alerts + quiets + 1)
		gain += alerts*math.Log(calm/rate) + quiets*math.Log((1-calm)/(1-rate))
	}
	return gain
}

// redrawShared updates all that the nodes have in common.
func (c *chain) redrawShared() {
	all := make([]float64, len(c.families))
	for kind := range c.sensors {
		for node := range all {
			all[node] = c.families[node].drawn.rates[kind]
		}
		c.sensors[kind].redraw(all, c.rng)
	}
	further, gates := 1.0, 2.0
	for node := range c.families {
		if parents := len(c.families[node].parents); parents > 0 {
			further, gates = further+float64(parents-1), gates+1
		}
	}
	c.logFurther = math.Log(further / gates)
	c.redrawBusyness()
}
