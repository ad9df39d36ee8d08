package watch

import (
	"strings"
	"testing"
	"time"

	"credence/internal/bayes"
	"credence/internal/halt"
	"credence/internal/seed"
)

// changes returns what is proposed to an expert after attacks on the truth, of whose alerts a share is missed.
func changes(t *testing.T, truth, expert *bayes.Model, miss float64) (got string) {
	const attempts = 1000
	s, rng := Scenario{Expert: expert, Settings: byName(expert.Names()...)}, seed.Rand(2)
	samples := truth.Sample(halt.Never, attempts, rng).WithErrors(halt.Never, miss/20, miss, rng)
	for attempt := range attempts {
		for place, node := range truth.Flow().Order {
			if samples.Sets(node)[1].Has(attempt) {
				signal := on(truth.Nodes[node].Name, 180*attempt)
				signal.Time = signal.Time.Add(time.Duration(place) * time.Minute)
				s.Signals = append(s.Signals, signal)
			}
		}
	}
	for _, p := range propose(t, s, 1) {
		got += map[bool]string{true: "+", false: "-"}[p.Add] + p.From + p.To
	}
	return got
}

func closed(model *bayes.Model, to string, at int) *bayes.Model {
	model.Node(to).Exploits[at].Status = bayes.Patched
	return model
}

func TestProposeOnCycles(t *testing.T) {
	of := func(specs string) *bayes.Model { return gates(strings.Fields(specs)...) }
	for name, c := range map[string]struct {
		truth, expert *bayes.Model
		want          string
	}{
		"two ways":         {of("c|ad d|bc"), of("c|ad d|bc"), ""},
		"ring":             {of("c|ae d|bc e|de"), of("c|ae d|bc e|de"), ""},
		"all attack all":   {of("c|ade d|bce e|cd"), of("c|ade d|bce e|cd"), ""},
		"way back":         {of("b|ad c|b d|c e|d"), of("b|ad c|b d|c e|d"), ""},
		"AND on a cycle":   {of("c|ae d&bc e|db"), of("c|ae d&bc e|db"), ""},
		"closed":           {closed(of("c|ab d|c"), "c", 1), closed(of("c|ab d|c"), "c", 1), ""},
		"closed AND":       {of("d&ab"), closed(of("d&abc"), "d", 2), ""},
		"missing way in":   {of("c|ad d|bc"), of("c|ad d|c"), "+bd"},
		"needless way out": {of("c|ad d|c e|d"), of("c|ad d|c e|db"), "-be"},
	} {
		if got := changes(t, c.truth, c.expert, 0); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
		if got := changes(t, c.truth, c.expert, 0.15); c.want == "" && strings.Contains(got, "-") {
			t.Errorf("%s, with missed alerts: got %q", name, got)
		}
	}
}
