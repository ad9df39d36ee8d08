package evaluate

import (
	"bytes"
	"encoding/json"
	"math"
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
		gappy := farFromZero(math.NaN())
		detected, err := reread(t, gappy, settings).Detect(t.Context(), &gappy.Scenarios[0])
		if err != nil {
			t.Fatal(err)
		}
		// Only the first row has no value before it.
		most := wrong(score(t, farFromZero(1005.5), "a", settings).Scores) + 1
		if evaluated := wrong(score(t, gappy, "a", settings).Scores); evaluated > most || wrong(detected.Scores) > most {
			t.Errorf("%s: %d rows are wrong, and %d by the detector; want at most %d", settings.Classifier, evaluated, wrong(detected.Scores), most)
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
