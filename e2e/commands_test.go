package e2e

import (
	"reflect"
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
