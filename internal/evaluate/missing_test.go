package evaluate

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"testing"

	"credence/internal/classify"
	"credence/internal/detect"
	"credence/internal/fusion"
	"credence/internal/testbed"
)

// farFromZero has readings near 1,000, the first of which is as given at each router.
func farFromZero(first float64) *testbed.Dataset {
	dataset := smallDataset(5)
	for _, scenario := range dataset.Scenarios {
		for i, sensor := range scenario.Sensors {
			scenario.Sensors[i].OwnTable = true
			for row := range sensor.Times {
				sensor.Features[0].Values[row] += 1000
			}
		}
		scenario.Sensors[0].Features[0].Values[0], scenario.Sensors[0].Features[0].Values[10] = first, first
	}
	return dataset
}

func TestEmptyCellsSpoilNoClassifierOrDetector(t *testing.T) {
	wrong := func(scores fusion.Scores) (rows int) {
		for row, p := range scores.Sources[1].Scores {
			if (p > 0.5) != (row%60 < 30) {
				rows++
			}
		}
		return rows
	}
	settings := treeSettings()
	for _, settings.Classifier = range classify.Choices.Values() {
		// A perceptron's start decides a row or two near the boundary, so the median of several seeds counts.
		var evaluated, detected []int
		for settings.Seed = range uint64(9) {
			gappy := farFromZero(math.NaN())
			found, err := reread(t, gappy, settings).Detect(t.Context(), &gappy.Scenarios[0])
			if err != nil {
				t.Fatal(err)
			}
			without := wrong(score(t, farFromZero(1005.5), "a", settings).Scores)
			evaluated, detected = append(evaluated, wrong(score(t, gappy, "a", settings).Scores)-without), append(detected, wrong(found.Scores)-without)
		}
		slices.Sort(evaluated)
		slices.Sort(detected)
		// Only the first row has no value before it.
		if middle := len(evaluated) / 2; evaluated[middle] > 1 || detected[middle] > 1 {
			t.Errorf("%s: %v more rows are wrong, and %v by the detector; want a median of at most 1", settings.Classifier, evaluated, detected)
		}
	}
}

func TestADetectorWithoutMediansReadsAGapAsZero(t *testing.T) {
	detector := reread(t, farFromZero(1005.5), treeSettings())
	for i := range detector.Sources {
		detector.Sources[i].Medians = nil
	}
	detector.Format = 1
	file, err := json.Marshal(detector)
	if err == nil {
		detector, err = detect.Read(bytes.NewReader(file))
	}
	if err != nil {
		t.Fatal(err)
	}
	scores, err := detector.Detect(t.Context(), &farFromZero(math.NaN()).Scenarios[0])
	if err != nil || scores.Sources[1].Scores[10] != 0 {
		t.Errorf("the gap in an attack is not taken for a low reading; error %v", err)
	}
}
