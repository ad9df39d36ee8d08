package alertlog

import (
	"strings"
	"testing"
)

func FuzzMarks(f *testing.F) {
	f.Add("start,end,hosts\n2024-03-04 10:00:00,2024-03-04 10:10:00,10.0.0.3;web\n")
	f.Add("Attacks\n\nFrom;Until\n1709546400;2024-03-04T11:00:00+01:00\n")
	f.Fuzz(func(t *testing.T, text string) {
		marks, err := ReadMarks(t.Context(), "marks.csv", strings.NewReader(text), nil)
		for _, mark := range marks {
			if err == nil && mark.End.Before(mark.Start) {
				t.Errorf("%v was accepted", mark)
			}
		}
	})
}
