package compare

import (
	"fmt"
	"testing"

	"credence/internal/experiment"
	"credence/internal/pipelines/fusing"
	"credence/internal/tabular"
)

func TestFusionsPairByWhatWasJudged(t *testing.T) {
	type judgedRow struct {
		Data     string  `json:"data" label:"Data" role:"parameter"`
		Scenario int     `json:"scenario" label:"Scenario" role:"parameter"`
		Split    string  `json:"split" label:"Split" role:"parameter"`
		F1       float64 `json:"f1" label:"F1"`
		Recall   float64 `json:"recall" label:"Recall"`
		Judged   string  `json:"judged" label:"Judged on"`
	}
	// Each letter is one scenario's fingerprint.
	fusion := func(dataset, data, split, fingerprints string) Run {
		var rows []judgedRow
		for i, letter := range fingerprints {
			rows = append(rows, judgedRow{data, i, split, 0.5, 0.5, string(letter)})
		}
		results := experiment.Results{Frame: tabular.Of(rows).Frame()}
		return Run{Kind: fusing.Evaluation, Spec: fmt.Appendf(nil, `{"dataset": "sha256:%s/set"}`, dataset), Results: results}
	}
	stored := fusion("2", "captures", "scenario", "abc")
	stored.Results.Columns = stored.Results.Columns[:5]
	for name, c := range map[string]struct {
		other Run
		want  string
	}{
		"own scores":                  {fusion("2", "tables", "scenario", "abc"), "3 paired the same"},
		"the tables of one data set":  {fusion("1", "tables", "scenario", "abc"), "3 paired the same"},
		"one scenario is another":     {fusion("2", "tables", "scenario", "abx"), "2 paired the same"},
		"only the names are the same": {fusion("2", "captures", "scenario", "bca"), "6 unpaired not comparable"},
		"a split that flatters":       {fusion("2", "tables", "shuffle", "abc"), "3 paired not comparable"},
		"the same data, as before":    {fusion("1", "captures", "scenario", "abx"), "3 paired the same"},
		"stored without fingerprints": {stored, "6 unpaired not comparable"},
	} {
		_, read := compared(t, nil, fusion("1", "captures", "scenario", "abc"), c.other)
		if got := fmt.Sprintf("%s %s %s", read("units"), read("pairing"), read("verdict")); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
