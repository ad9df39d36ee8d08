package detect

import (
	"context"
	"math"
	"reflect"
	"slices"
	"testing"
	"time"

	"credence/internal/fusion"
	"credence/internal/testbed"
)

const second = int64(time.Second)

func TestAGapTakesTheLatestValueAndThenTheMedian(t *testing.T) {
	values := []float64{math.NaN(), 3, math.NaN(), math.NaN(), 4}
	fillGaps(values, []int64{0, second, 61 * second, 62 * second, 63 * second}, 7)
	if want := []float64{7, 3, 3, 7, 4}; !slices.Equal(values, want) {
		t.Errorf("got %v, want %v", values, want)
	}
}

// everyOther is a source that is no classifier.
type everyOther struct{ name string }

func (e everyOther) Score(_ context.Context, scenario Scenario) (fusion.SourceScores, error) {
	all := fusion.SourceScores{Name: e.name, Times: scenario.Sensors[0].Times, Scores: make([]float64, len(scenario.Sensors[0].Times))}
	return all.Keep(func(row int) bool { return row%2 == 0 }), nil
}

func TestAnythingThatScoresRowsIsASource(t *testing.T) {
	given := testbed.Feature{Values: []float64{math.NaN(), 1, 0.5, 1}}
	scenario := Scenario{Scenario: &testbed.Scenario{Sensors: []testbed.Sensor{
		{Location: "own", Scored: true, Times: []int64{1, 2, 3, 4}, Features: []testbed.Feature{given}},
	}}}
	times := func(sources ...Source) map[string][]int64 {
		scores, err := Score(t.Context(), scenario, sources)
		if err != nil {
			t.Fatal(err)
		}
		byName := map[string][]int64{}
		for _, source := range scores.Sources {
			byName[source.Name] = source.Times
		}
		return byName
	}
	got := times(AlertSensor{everyOther{"log"}}, ReadyMade{Location: "own"}, ReadyMade{Location: "absent"})
	if want := map[string][]int64{"log": {3}, "own": {2, 3, 4}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := times(everyOther{"program"})["program"]; !slices.Equal(got, []int64{1, 3}) {
		t.Errorf("got %v", got)
	}
}

func TestUnion(t *testing.T) {
	if got := union([]int64{1, 4, 4, 9}, []int64{0, 4, 5}); !slices.Equal(got, []int64{0, 1, 4, 5, 9}) {
		t.Errorf("got %v", got)
	}
}
