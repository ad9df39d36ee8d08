package cve

import (
	"slices"
	"strings"

	cvss40 "github.com/pandatix/go-cvss/40"
)

// level is a class of equally severe values of a group of metrics, by section 8.2
// of FIRST's specification of CVSS 4.0.
type level struct {
	// highest has a letter for each metric. A level's other highest vectors are as far from its members.
	highest string
	// depth is one more than the steps from the level's highest vector to its lowest.
	depth float64
	// lower lists the next lower levels.
	lower []int
}

// group is one of the specification's EQ1, EQ2, EQ3 with EQ6, EQ4 and EQ5.
type group struct {
	metrics []string
	levels  []level
	levelOf func(values string) int
}

var groups = []group{
	{[]string{"AV", "PR", "UI"}, []level{{"NNN", 1, []int{1}}, {"ANN", 4, []int{2}}, {"PNN", 5, nil}}, func(v string) int {
		return firstTrue(v == "NNN", v[0] != 'P' && strings.Contains(v, "N"))
	}},
	{[]string{"AC", "AT"}, []level{{"LN", 1, []int{1}}, {"HN", 2, nil}}, func(v string) int { return firstTrue(v == "LN") }},
	{
		[]string{"VC", "VI", "VA", "CR", "IR", "AR"},
		[]level{{"HHHHHH", 7, []int{1, 2}}, {"HHHMMM", 6, []int{3}}, {"LHHHHH", 8, []int{3}}, {"LHHHMM", 8, []int{4}}, {"LLLHHH", 10, nil}},
		func(v string) int {
			required := v[0] == 'H' && v[3] == 'H' || v[1] == 'H' && v[4] == 'H' || v[2] == 'H' && v[5] == 'H'
			return firstTrue(v[:2] == "HH" && required, v[:2] == "HH", required, strings.Contains(v[:3], "H"))
		},
	},
	{[]string{"SC", "SI", "SA"}, []level{{"HSS", 6, []int{1}}, {"HHH", 5, []int{2}}, {"LLL", 4, nil}}, func(v string) int {
		return firstTrue(strings.Contains(v, "S"), strings.Contains(v, "H"))
	}},
	{[]string{"E"}, []level{{"A", 1, []int{1}}, {"P", 1, []int{2}}, {"U", 1, nil}}, func(v string) int { return strings.Index("APU", v) }},
}

// severities lists each metric's values from the most severe down.
var severities = map[string]string{
	"AV": "NALP", "PR": "NLH", "UI": "NPA", "AC": "LH", "AT": "NP", "VC": "HLN", "VI": "HLN", "VA": "HLN",
	"CR": "HML", "IR": "HML", "AR": "HML", "SC": "HLN", "SI": "SHLN", "SA": "SHLN", "E": "APU",
}

func firstTrue(conditions ...bool) int { return slices.Index(append(conditions, true), true) }

// valuesIn prefers a metric's modified value, and takes the worst for one that is not defined.
func (g group) valuesIn(vector *cvss40.CVSS40) (values string) {
	for _, metric := range g.metrics {
		value, err := vector.Get("M" + metric)
		if err != nil || value == "X" {
			value, _ = vector.Get(metric)
		}
		values += strings.Replace(value, "X", severities[metric][:1], 1)
	}
	return values
}

// raised returns the vector with the highest values of one of the group's levels.
func (g group) raised(vector cvss40.CVSS40, level int) *cvss40.CVSS40 {
	for i, metric := range g.metrics {
		if value := g.levels[level].highest[i : i+1]; vector.Set("M"+metric, value) != nil {
			_ = vector.Set(metric, value) // it has no modified twin
		}
	}
	return &vector
}

// version4Score interpolates between the scores of highest vectors. The library
// has those exactly, but its own interpolation rounds ties such as 5.65 down.
func version4Score(text string) (float64, error) {
	vector, err := cvss40.ParseVector(text)
	if err != nil || vector.Score() == 0 {
		return 0, err
	}
	highest := vector
	for _, g := range groups {
		highest = g.raised(*highest, g.levelOf(g.valuesIn(vector)))
	}
	var drop, counted float64
	for _, g := range groups {
		values := g.valuesIn(vector)
		level := g.levels[g.levelOf(values)]
		if level.lower == nil {
			continue
		}
		var floor, steps float64
		for _, lower := range level.lower {
			floor = max(floor, g.raised(*highest, lower).Score())
		}
		for i, metric := range g.metrics {
			steps += float64(strings.IndexByte(severities[metric], values[i]) - strings.IndexByte(severities[metric], level.highest[i]))
		}
		drop, counted = drop+(highest.Score()-floor)*steps/level.depth, counted+1
	}
	return roundHalfUp(highest.Score() - drop/max(counted, 1)), nil
}
