package signals

import (
	"slices"
	"strings"
	"testing"

	"credence/internal/bayes/watch"
)

func TestReadRules(t *testing.T) {
	want := []watch.Rule{
		{Node: "a", Sensor: "ids", Signature: "1:5", Host: "10.0.0.0/8", Reliability: 0.75},
		{Node: "b", Signature: "cold restart", Reliability: watch.DefaultReliability},
	}
	for _, text := range []string{
		"node,sensor,signature,host,reliability\na,ids,1:5,10.0.0.0/8,0.75\nb,,cold restart,,\n",
		"\ufeffOur rules\r\n\r\nHost;NODE;Sensor;Signature;Reliability\r\n10.0.0.0/8;a;ids;1:5;0,75\r\n;;;;\r\n;b;;cold restart;\r\n",
		"node\tsensor\tsignature\thost\treliability\na\tids\t1:5\t10.0.0.0/8\t75 %\nb\t\tcold restart\t\t\n",
	} {
		if got, err := ReadRules("rules.csv", strings.NewReader(text)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
	}
	got, err := ReadRules("rules.csv", strings.NewReader("node,signature,class\n"+`a,"""Nmap""",Scan`))
	if err != nil || !slices.Equal(got, []watch.Rule{{Node: "a", Signature: watch.Exactly("Nmap"), Class: "Scan", Reliability: watch.DefaultReliability}}) {
		t.Errorf("got %v, %v", got, err)
	}
	for text, want := range map[string]string{
		"asset,host\na,b\n": "column node", "node,host\n": "no rules", "node,host\na,b\n,c\n": "no node",
		"node,host\na,10.0.*\n": "line 2", "node,host,reliability\na,b,75\n": "no reliability",
	} {
		if _, err := ReadRules("rules.csv", strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}
