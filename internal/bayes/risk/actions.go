package risk

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"credence/internal/bayes"
	"credence/internal/lists"
	"credence/internal/words"
)

// Kind is a kind of action.
type Kind string

// The kinds of action.
const (
	// Patch closes every exploit of one name.
	Patch Kind = "patch"
	// Isolate closes every exploit that starts at one node. That is neither a critical
	// asset nor an entry point, which is the attacker's own position.
	Isolate Kind = "isolate"
)

// Action is something a defender can do.
type Action struct {
	Kind Kind
	// Name is the node's, the exploit's or its CVE, or "from → to" for an exploit without one.
	Name string
	// Cost is, for a patch, the highest that its exploits state.
	Cost float64
}

// String names the action, as in "patch CVE-2021-44228".
func (a Action) String() string { return string(a.Kind) + " " + a.Name }

// Scope says which actions there are.
type Scope struct {
	// ByCVE makes one patch of all exploits of a CVE, whatever their names.
	ByCVE bool
	// Without holds the Strings of the actions that are ruled out.
	Without []string
}

// rulesOut returns a test of an action, in which letter case does not matter.
func (s Scope) rulesOut() func(Action) bool {
	without := lists.Positions(lists.Map(s.Without, words.Key))
	return func(action Action) (out bool) {
		if len(without) > 0 {
			_, out = without[words.Key(action.String())]
		}
		return out
	}
}

// option is an action with the coins that it closes.
type option struct {
	Action
	coins []int
	// useful has those of the coins that can matter to an asset.
	useful []int
	taken  bool
	// guards has the assets that those lead to, and stamp is random.
	guards assetSet
	stamp  uint64
}

var cveInName = regexp.MustCompile(`(?i)CVE-\d{4}-\d{4,}`)

// cveOf returns the CVE that an exploit was scored by or is named after, if any.
func cveOf(exploit bayes.Exploit) string {
	return cmp.Or(exploit.CVE, strings.ToUpper(cveInName.FindString(exploit.Name)))
}

// Unknown returns what is ruled out, but is no action of the model, useful or not.
func (s Scope) Unknown(model *bayes.Model) []string {
	actions := make(map[string]bool)
	for i := 0; i < len(model.Nodes) && len(s.Without) > 0; i++ {
		node := &model.Nodes[i]
		actions[words.Key(Action{Kind: Isolate, Name: node.Name}.String())] = true
		for _, exploit := range node.Exploits {
			own, shared := patchesOf(exploit, node.Name)
			actions[words.Key(own.String())], actions[words.Key(shared.String())] = true, true
		}
	}
	return lists.Where(s.Without, func(action string) bool { return !actions[words.Key(action)] })
}

// patchesOf returns an exploit's own patch, and the one that it shares with its CVE.
func patchesOf(exploit bayes.Exploit, to string) (own, shared Action) {
	own = Action{Kind: Patch, Name: cmp.Or(exploit.Name, exploit.From+" → "+to)}
	return own, Action{Kind: Patch, Name: cmp.Or(cveOf(exploit), own.Name)}
}

func (a *analysis) patches(scope Scope) []*option {
	var options []*option
	byName, isOut := make(map[string]*option), scope.rulesOut()
	for k, coin := range a.Coins {
		if coin.From < 0 {
			continue
		}
		exploit := *a.Exploit(a.model, k)
		action, shared := patchesOf(exploit, a.model.Nodes[a.Gates[coin.To].Node].Name)
		if exploit.Status != bayes.Open || isOut(action) || isOut(shared) {
			continue
		}
		if scope.ByCVE {
			action = shared
		}
		o := byName[action.Name]
		if o == nil {
			o = &option{Action: action}
			byName[action.Name], options = o, append(options, o)
		}
		o.Cost, o.coins = max(o.Cost, exploit.PatchCost), append(o.coins, k)
	}
	// Among equals the first is chosen, and a known vulnerability is the easiest to act on.
	isKnown := func(o *option) bool { return cveOf(*a.Exploit(a.model, o.coins[0])) != "" }
	return a.usefulOf(append(lists.Where(options, isKnown), slices.DeleteFunc(options, isKnown)...))
}

func (a *analysis) isolations(scope Scope) []*option {
	var options []*option
	isOut := scope.rulesOut()
	for _, gate := range a.Gates {
		node := &a.model.Nodes[gate.Node]
		action := Action{Isolate, node.Name, node.IsolationCost}
		if node.Value == 0 && len(node.Exploits) > 0 && !isOut(action) {
			options = append(options, &option{Action: action, coins: lists.Where(gate.Out, func(k int) bool { return !a.Exploit(a.model, k).Closed() })})
		}
	}
	return a.usefulOf(options)
}

// usefulOf fills in default costs, and drops what cannot matter to any asset.
func (a *analysis) usefulOf(options []*option) []*option {
	for _, o := range options {
		o.Cost, o.useful = cmp.Or(o.Cost, 1), lists.Where(o.coins, func(k int) bool { return a.Within[a.Coins[k].To] })
		for _, k := range o.useful {
			o.guards.add(a.below[a.Coins[k].To])
		}
		o.stamp = a.stamps.Uint64()
	}
	return slices.DeleteFunc(options, func(o *option) bool { return len(o.useful) == 0 })
}
