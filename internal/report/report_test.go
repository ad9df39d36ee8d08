package report

import (
	"math"
	"strings"
	"testing"
)

// R's t.test on the sleep data's differences gives 0.7001142 to 2.4598858.
func TestMeanHasStudentsInterval(t *testing.T) {
	got := Mean([]float64{1.2, 2.4, 1.3, 1.3, 0, 1, 1.8, 0.8, 4.6, 1.4, math.NaN()})
	if math.Abs(got.Low-0.7001142) > 1e-6 || math.Abs(got.High-2.4598858) > 1e-6 || !got.ExcludesZero() {
		t.Errorf("got %+v", got)
	}
	if one := Mean([]float64{3}); one.ExcludesZero() || one.String() != "3" {
		t.Errorf("one value gave %+v", one)
	}
}

func TestLabelsStayTextInDOT(t *testing.T) {
	dot := Graph{Nodes: []Node{{Label: `a"]; x [label="\N &lt;`}}}.DOT()
	if want := `label="a\"]; x\n[label=\"\\N\n&amp;lt;"`; !strings.Contains(dot, want) {
		t.Errorf("want %s in\n%s", want, dot)
	}
}
