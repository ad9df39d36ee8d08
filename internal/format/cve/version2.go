package cve

import (
	"fmt"
	"math"
	"strings"
)

var (
	impacts      = map[string]float64{"N": 0, "P": 0.275, "C": 0.66}
	requirements = map[string]float64{"L": 0.5, "M": 1, "H": 1.51, "ND": 1}
)

// version2Metrics has the weights of FIRST's guide to CVSS 2, section 3.2. A
// metric that can be ND, not defined, may be left out.
var version2Metrics = []struct {
	name    string
	weights map[string]float64
}{
	{"AV", map[string]float64{"L": 0.395, "A": 0.646, "N": 1}},
	{"AC", map[string]float64{"H": 0.35, "M": 0.61, "L": 0.71}},
	{"Au", map[string]float64{"M": 0.45, "S": 0.56, "N": 0.704}},
	{"C", impacts}, {"I", impacts}, {"A", impacts},
	{"E", map[string]float64{"U": 0.85, "POC": 0.9, "F": 0.95, "H": 1, "ND": 1}},
	{"RL", map[string]float64{"OF": 0.87, "TF": 0.9, "W": 0.95, "U": 1, "ND": 1}},
	{"RC", map[string]float64{"UC": 0.9, "UR": 0.95, "C": 1, "ND": 1}},
	{"CDP", map[string]float64{"N": 0, "L": 0.1, "LM": 0.3, "MH": 0.4, "H": 0.5, "ND": 0}},
	{"TD", map[string]float64{"N": 0, "L": 0.25, "M": 0.75, "H": 1, "ND": 1}},
	{"CR", requirements}, {"IR", requirements}, {"AR", requirements},
}

func version2Weights(vector string) (map[string]float64, error) {
	values, weights := map[string]string{}, map[string]float64{}
	for part := range strings.SplitSeq(vector, "/") {
		name, value, _ := strings.Cut(part, ":")
		if _, twice := values[name]; twice {
			return nil, fmt.Errorf("it has %.20q twice", name)
		}
		values[name] = value
	}
	for _, metric := range version2Metrics {
		value, given := values[metric.name]
		if !given {
			value = "ND"
		}
		weight, known := metric.weights[value]
		if !known {
			return nil, fmt.Errorf("it lacks a valid value of %s", metric.name)
		}
		weights[metric.name] = weight
	}
	for part := range strings.SplitSeq(vector, "/") {
		name, _, _ := strings.Cut(part, ":")
		if _, known := weights[name]; !known {
			return nil, fmt.Errorf("version 2 has no metric %.20q", name)
		}
	}
	return weights, nil
}

// version2Score is not the library's, which rounds 2.85 down and needs each group of metrics whole.
func version2Score(vector string) (float64, error) {
	w, err := version2Weights(vector)
	if err != nil {
		return 0, err
	}
	impact := 10.41 * (1 - (1-w["C"]*w["CR"])*(1-w["I"]*w["IR"])*(1-w["A"]*w["AR"]))
	if environmentalMetric.MatchString(vector) {
		impact = min(impact, 10)
	}
	var base float64
	if impact > 0 {
		base = roundHalfUp(1.176 * (0.6*impact + 0.4*20*w["AV"]*w["AC"]*w["Au"] - 1.5))
	}
	temporal := roundHalfUp(base * w["E"] * w["RL"] * w["RC"])
	return max(0, roundHalfUp((temporal+(10-temporal)*w["CDP"])*w["TD"])), nil
}

// roundHalfUp rounds to tenths. In binary, a tie may lie a little below itself.
func roundHalfUp(score float64) float64 { return math.Round(10*score+1e-9) / 10 }
