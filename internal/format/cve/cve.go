// Package cve turns CVSS scores, CVSS vectors and CVE ids into the probability
// that an exploit succeeds: the score over 10.
package cve

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"

	cvss30 "github.com/pandatix/go-cvss/30"
	cvss31 "github.com/pandatix/go-cvss/31"

	"credence/internal/format/table"
)

// Rating is an exploit's probability, and the vector and CVE that it came from,
// if any.
type Rating struct {
	Probability float64
	Vector, CVE string
}

var (
	idPattern = regexp.MustCompile(`^CVE-\d{4}-\d{4,19}$`)
	// Version 4 spells the values of Provider Urgency, alone, in mixed case.
	urgencies = strings.NewReplacer("/U:CLEAR", "/U:Clear", "/U:GREEN", "/U:Green", "/U:AMBER", "/U:Amber", "/U:RED", "/U:Red")
)

// Score rates text, in any letter case: a CVSS score from 0 to 10, a vector of
// CVSS 2, 3.0, 3.1 or 4.0, or the id of a CVE in the database, which may be nil.
func Score(text string, database *Database) (Rating, error) {
	text = strings.TrimSpace(text)
	upper := strings.ToUpper(text)
	switch {
	case idPattern.MatchString(upper):
		return database.rating(upper)
	case strings.Contains(text, ":"):
		return rateVector(strings.Trim(strings.Join(strings.Fields(upper), ""), "()/"))
	}
	score, ok := table.Number(text)
	if !ok || !isScore(score) {
		return Rating{}, fmt.Errorf("%.60q is not a CVSS score from 0 to 10, a CVSS vector or an id such as CVE-2010-2568", text)
	}
	return Rating{Probability: probability(score)}, nil
}

func isScore(score float64) bool { return 0 <= score && score <= 10 }

// probability rounds, so that 9.8 gives 0.98 and not its neighbour in binary.
func probability(score float64) float64 { return math.Round(score*1e9) / 1e10 }

func rateVector(vector string) (Rating, error) {
	vector = strings.TrimPrefix(strings.TrimPrefix(vector, "CVSS2#"), "CVSS:2.0/")
	// Version 2's Au is another metric than version 4's AU.
	if vector = urgencies.Replace(vector); !strings.HasPrefix(vector, "CVSS:") {
		vector = strings.Replace(vector, "/AU:", "/Au:", 1)
	}
	score, err := vectorScore(vector)
	if err != nil {
		return Rating{}, fmt.Errorf("%.200q is not a CVSS vector: %w", vector, err)
	}
	return Rating{Probability: probability(score), Vector: vector}, nil
}

// vectorScore takes in the temporal and environmental metrics that a vector has.
func vectorScore(vector string) (float64, error) {
	switch version, _, _ := strings.Cut(vector, "/"); {
	case version == "CVSS:4.0":
		return version4Score(vector)
	case version == "CVSS:3.1":
		return version3Score(vector, cvss31.ParseVector)
	case version == "CVSS:3.0":
		return version3Score(vector, cvss30.ParseVector)
	case strings.HasPrefix(version, "CVSS"), strings.Contains(vector, "/PR:"):
		return 0, errors.New("it must start with CVSS:3.0/, CVSS:3.1/ or CVSS:4.0/")
	}
	return version2Score(vector)
}

type scores interface {
	TemporalScore() float64
	EnvironmentalScore() float64
}

var environmentalMetric = regexp.MustCompile(`/(CDP|TD|[CIA]R|M[A-Z]+):([^XN]|N(/|$))`)

// version3Score uses the environmental formula only if one of its metrics is
// set, as it can differ from the base score even without them.
func version3Score[S scores](vector string, parse func(string) (S, error)) (float64, error) {
	parsed, err := parse(vector)
	if err != nil {
		return 0, err
	}
	if environmentalMetric.MatchString(vector) {
		return parsed.EnvironmentalScore(), nil
	}
	return parsed.TemporalScore(), nil
}
