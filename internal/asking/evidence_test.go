package asking

import (
	"reflect"
	"strings"
	"testing"

	"credence/internal/bayes"
	"credence/internal/bayes/infer"
)

func TestParseEvidence(t *testing.T) {
	model := &bayes.Model{Nodes: []bayes.ModelNode{
		{Name: "exec(a,b=c)", Gate: bayes.Entry}, {Name: "CO2", Gate: bayes.Table, States: []string{"<7.5", ">=7.5", "a~1"}},
		{Name: "hmi", Gate: bayes.Entry}, {Name: "HMI", Gate: bayes.Entry},
	}}
	for text, want := range map[string]infer.Evidence{
		"exec(a,b=c)=compromised": infer.Hard(0, 1, 2), "EXEC(a,b=c) = No": infer.Hard(0, 0, 2), "co2=>=7.5": infer.Hard(1, 1, 3),
		"CO2=a~1": infer.Hard(1, 2, 3), "HMI=1": infer.Hard(3, 1, 2), "HMI=True": infer.Hard(3, 1, 2),
		"CO2=<7.5~0.5": {Node: 1, Likelihood: []float64{0.5, 0.25, 0.25}},
	} {
		if got, err := ParseEvidence(model, []string{text}); err != nil || !reflect.DeepEqual(got, []infer.Evidence{want}) {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"hmi": "NODE=STATE", "rtu=1": `no node "rtu"`, "CO2=1": "<7.5, >=7.5", "hmi=1~80": "from 0 to 1", "hmi=1~NaN": "from 0 to 1", "Hmi=1": "more than one",
	} {
		if _, err := ParseEvidence(model, []string{text}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
