package e2e

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"credence/internal/sharedtest"

	. "credence/internal/site/sitetest"
)

func TestLearnPrintsEdgesForAnyThreadCount(t *testing.T) {
	t.Parallel()
	samples := sharedtest.Path(t, "golden", "learning", "attack-graph.csv")
	tree := command(t, "learn", samples, "--algorithm", "chow-liu")
	if tree[0][0] != "from" || tree[0][1] != "to" || len(tree) != 1+19 {
		t.Errorf("want a tree on 20 nodes, got %v", tree)
	}
	if !reflect.DeepEqual(command(t, "learn", samples, "--threads", "1"), command(t, "learn", samples, "--threads", "4")) {
		t.Error("the graph depends on the thread count")
	}
}

func TestCommandsNameTheFileThePlaceAndTheCause(t *testing.T) {
	t.Parallel()
	samples := WriteFile(t, "alerts.csv", "a,b\n0,1\n1,1\n")
	for _, c := range []struct{ args, parts []string }{
		{[]string{"learn", WriteFile(t, "ragged.csv", "a,b\n0,1\n1,1\n0\n")}, []string{"ragged.csv", "line 4"}},
		{[]string{"learn", samples, "--algorithm", "k2", "--order", WriteFile(t, "order.txt", "a\nz\n")}, []string{"order.txt", "line 2", "z"}},
		{[]string{"learn", samples, "--prior", WriteFile(t, "prior.csv", "from,to,constraint\na,b,required\nb,a,required\n")},
			[]string{"prior.csv", "cycle", "a", "b"}},
		{[]string{"run", WriteFile(t, "spec.json", `{"kind": "fusion", "threshold": 7}`)}, []string{"spec.json", "threshold", "between 0 and 1"}},
		{[]string{"fuse", "--rule", "majority"}, []string{"--rule", "dempster"}},
		{[]string{"fuse", samples}, []string{"alerts.csv"}},
	} {
		stdout, stderr, err := tryCommand(t, c.args...)
		if err == nil || stdout != "" {
			t.Errorf("%v: want a failure and no output, got %v and %q", c.args, err, stdout)
		}
		WantText(t, stderr, c.parts...)
	}
}

func TestSecondServerRefusesAFolderInUse(t *testing.T) {
	t.Parallel()
	_, stderr, _ := tryCommand(t, "--addr", "127.0.0.1:0", "--data", startServer(t).Data)
	WantText(t, stderr, "another Credence is using")
}

func TestEachExampleFileServesItsJob(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	in := func(name string) string { return filepath.Join(folder, name) }
	for _, step := range [][]string{
		{"simulated files", "examples", folder},
		{"marked attacks", "triage", in("alerts.csv"), "--attacks", in("attacks.csv")},
		{"The main chain", "learn", in("campaign.csv")},
		{"among 15 nodes", "learn", in("samples.csv")},
		{"The range and steps of 8 signals", "baseline", in("normal.csv"), "--save-detector", in("pump.json")},
		{"vibration_y has kept at", "detect", in("pump.json"), in("today.csv")},
		{"from 8 scenarios", "fuse", in("labelled.csv"), "--label-column", "label", "--classifier", "gnb"},
	} {
		stdout, stderr, err := tryCommand(t, step[1:]...)
		if WantText(t, stdout+stderr, step[0]); err != nil {
			t.Errorf("%s: %v", step[1], err)
		}
	}
	_, refusal, _ := tryCommand(t, "examples", folder)
	WantText(t, refusal, "is not empty")
}

func TestInferNamesImpossibleEvidence(t *testing.T) {
	t.Parallel()
	asia := sharedtest.Path(t, "files", "networks", "asia.bif.gz")
	stdout, stderr, err := tryCommand(t, "infer", asia, "--evidence", "lung=yes", "--evidence", "smoke=no", "--evidence", "either=no")
	if err == nil || stdout != "" || strings.Contains(stderr, "smoke") {
		t.Errorf("got %v, %q and %q", err, stdout, stderr)
	}
	WantText(t, stderr, "lung=yes and either=no cannot hold together")
}
