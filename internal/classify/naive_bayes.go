package classify

import (
	"context"
	"math"

	"credence/internal/halt"
)

// GaussianBayes is a fitted naive Bayes classifier in which each feature is
// normally distributed within each class.
type GaussianBayes struct {
	// Bias is the log odds of an attack, before the features' squared distances.
	Bias float64 `json:"bias"`
	// Normal and Attack hold a distribution per feature.
	Normal []Gaussian `json:"normal"`
	Attack []Gaussian `json:"attack"`
}

// Gaussian is a normal distribution.
type Gaussian struct {
	Mean     float64 `json:"mean"`
	Variance float64 `json:"variance"`
}

// BernoulliBayes is a fitted naive Bayes classifier that asks of each feature
// only whether it is above a split.
type BernoulliBayes struct {
	// Bias is the log odds of an attack if no feature is above its split.
	Bias float64 `json:"bias"`
	// Weights holds what each feature adds to the log odds if it exceeds its split.
	Weights []float64 `json:"weights"`
	Splits  []float64 `json:"splits"`
}

const (
	// varianceSmoothing is the share of the widest feature's variance that is
	// added to every variance, as in scikit-learn.
	varianceSmoothing = 1e-9
	// These bounds keep a squared distance over a variance finite.
	largestGaussianValue = 1e75
	leastVariance        = 1e-100
	// certainLogOdds gives a probability of exactly 1, and its negative one of 0.
	certainLogOdds = 1000
)

// Predict returns the posterior probability of an attack.
func (m GaussianBayes) Predict(ctx context.Context, table *Table, rows []int) ([]float64, error) {
	logOdds := make([]float64, len(rows))
	for j, normal := range m.Normal {
		values, attack := table.columns[j].values, m.Attack[j]
		if normal == attack {
			continue
		}
		normalWeight, attackWeight := 0.5/normal.Variance, 0.5/attack.Variance
		for i, row := range rows {
			v := boundGaussian(values[row])
			fromNormal, fromAttack := v-normal.Mean, v-attack.Mean
			logOdds[i] += fromNormal*fromNormal*normalWeight - fromAttack*fromAttack*attackWeight
		}
	}
	return probabilities(logOdds, m.Bias), ctx.Err()
}

func fitGaussianBayes(ctx context.Context, training Training, _ Settings, _ uint64) Model {
	normals, attacks := rowsByClass(training)
	m := GaussianBayes{Bias: priorLogOdds(len(normals), len(attacks))}
	if len(normals) == 0 || len(attacks) == 0 {
		return m
	}
	share := float64(len(attacks)) / float64(len(training.Rows))
	widest := 0.0
	for _, c := range training.Table.columns {
		halt.On(ctx).Check()
		normal, attack := gaussianOf(c.values, normals), gaussianOf(c.values, attacks)
		m.Normal, m.Attack = append(m.Normal, normal), append(m.Attack, attack)
		// The law of total variance spares a pass over all rows.
		gap := attack.Mean - normal.Mean
		widest = max(widest, share*attack.Variance+(1-share)*(normal.Variance+share*gap*gap))
	}
	smoothing := max(varianceSmoothing*widest, leastVariance)
	for j := range m.Normal {
		m.Normal[j].Variance += smoothing
		m.Attack[j].Variance += smoothing
		m.Bias += math.Log(m.Normal[j].Variance/m.Attack[j].Variance) / 2
	}
	return m
}

// gaussianOf sums distances from the first value, so that one pass is accurate
// for values far from 0, and exact for a constant.
func gaussianOf(values []float64, rows []int) Gaussian {
	first := boundGaussian(values[rows[0]])
	var sum, squares float64
	for _, row := range rows {
		distance := boundGaussian(values[row]) - first
		sum += distance
		squares += distance * distance
	}
	n := float64(len(rows))
	return Gaussian{first + sum/n, max(squares-sum*sum/n, 0) / n}
}

func boundGaussian(v float64) float64 {
	if v*v > largestGaussianValue*largestGaussianValue {
		return math.Copysign(largestGaussianValue, v)
	}
	return v
}

// Predict returns the posterior probability of an attack.
func (m BernoulliBayes) Predict(ctx context.Context, table *Table, rows []int) ([]float64, error) {
	logOdds := make([]float64, len(rows))
	for j, weight := range m.Weights {
		values, split, terms := table.columns[j].values, m.Splits[j], [2]float64{0, weight}
		for i, row := range rows {
			logOdds[i] += terms[exceeds(values[row], split)]
		}
	}
	return probabilities(logOdds, m.Bias), ctx.Err()
}

// fitBernoulliBayes smooths each count by Laplace's rule.
func fitBernoulliBayes(ctx context.Context, training Training, settings Settings, _ uint64) Model {
	normals, attacks := rowsByClass(training)
	m := BernoulliBayes{Bias: priorLogOdds(len(normals), len(attacks))}
	if len(normals) == 0 || len(attacks) == 0 {
		return m
	}
	m.Splits = make([]float64, len(training.Table.columns))
	if settings.SplitAtMean {
		m.Splits = fitStandardiser(training.Table, training.Rows).Mean
	}
	for j, c := range training.Table.columns {
		halt.On(ctx).Check()
		normal, attack := shareAbove(c.values, normals, m.Splits[j]), shareAbove(c.values, attacks, m.Splits[j])
		below := math.Log((1 - attack) / (1 - normal))
		m.Bias += below
		m.Weights = append(m.Weights, math.Log(attack/normal)-below)
	}
	return m
}

func shareAbove(values []float64, rows []int, split float64) float64 {
	above := 0
	for _, row := range rows {
		above += exceeds(values[row], split)
	}
	return float64(above+1) / float64(len(rows)+2)
}

// exceeds returns 1 or 0. It compiles without a branch, which would be unpredictable.
func exceeds(v, limit float64) int {
	if v > limit {
		return 1
	}
	return 0
}

func rowsByClass(training Training) (normals, attacks []int) {
	normals, attacks = make([]int, 0, len(training.Rows)), make([]int, 0, len(training.Rows))
	for _, row := range training.Rows {
		if training.Attack[row] {
			attacks = append(attacks, row)
		} else {
			normals = append(normals, row)
		}
	}
	return normals, attacks
}

// priorLogOdds is finite even if a class is absent, as JSON has no infinity.
func priorLogOdds(normals, attacks int) float64 {
	return min(max(math.Log(float64(attacks)/float64(normals)), -certainLogOdds), certainLogOdds)
}

// probabilities turns log odds, to which it adds bias, into probabilities in place.
func probabilities(logOdds []float64, bias float64) []float64 {
	for i, z := range logOdds {
		logOdds[i] = 1 / (1 + math.Exp(-z-bias))
	}
	return logOdds
}
