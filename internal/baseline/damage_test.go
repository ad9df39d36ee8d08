package baseline

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"testing"
	"time"

	"credence/internal/testbed"
)

// A stored baseline is a user's file. Each of its numbers, lists and objects is spoiled in turn, once for each name that it stands under.
func TestADamagedBaselineIsRefusedOrHarmless(t *testing.T) {
	table, capture := metered(400), captureOf(polls(1, 30*time.Minute))
	for _, sensors := range [][2]*testbed.Sensor{{&table, rowsOf(table, 0, 30)}, {capture, captureOf(polls(2, time.Minute))}} {
		stored, err := json.Marshal(learn(t, sensors[0], Settings{}))
		if err != nil {
			t.Fatal(err)
		}
		tried, refused := map[string]bool{}, 0
		for _, at := range regexp.MustCompile(`"\w+":\[*`).FindAllIndex(stored, -1) {
			name := string(stored[at[0]:at[1]])
			for start := at[1]; !tried[name] && stored[start-1] != '"'; start-- {
				var value json.RawMessage
				_ = json.NewDecoder(bytes.NewReader(stored[start:])).Decode(&value) // An empty list has no first value.
				for _, spoiled := range []string{"-1", "0", "1000000000", "null", "[]", "[0]", "{}", `""`, string(value) + "," + string(value)} {
					var b Baseline
					if json.Unmarshal(slices.Concat(stored[:start], []byte(spoiled), stored[start+len(value):]), &b) != nil || b.Check() != nil {
						refused++
					} else if (b.Sites[0].Traffic == nil) == (sensors[1].Traffic == nil) { // A detector matches each file to a site of its kind.
						t.Run(name+spoiled[:min(len(spoiled), 10)], func(t *testing.T) { reasons(t, &b, sensors[1]) })
					}
				}
			}
			tried[name] = true
		}
		if refused == 0 {
			t.Error("no damage was refused")
		}
	}
}
