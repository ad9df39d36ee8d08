package view

import (
	"cmp"
	"slices"
	"strconv"

	"credence/internal/bayes"
	"credence/internal/record"
	"credence/internal/report"
	"credence/internal/words"
)

// Graph is one version of a named graph. Its model is shared: never change it.
type Graph struct {
	record.Item
	Model *bayes.Model
	// Latest is the graph's newest version.
	Latest int
}

// Answer is a report on the evidence that can hold.
type Answer struct {
	Report report.Page
	// Evidence is the part of the question's evidence that was used.
	Evidence []string
	// Findings is the same in words.
	Findings []string
	// Refusal names each piece that was not, and each unknown action that was ruled out.
	Refusal error
	// Offers are the parts of the order of work that can be applied.
	Offers []Offer
	// AtRisk has, of so many Assets of that Worth in all, the few with most at stake.
	Assets int
	Worth  float64
	AtRisk []Exposure
}

// Offer is the first so many Steps of an order of work.
type Offer struct {
	Steps int
	Label string
	// Planned marks the plan for the budget.
	Planned bool
}

// Exposure is an asset's risk in words. AfterPlan is empty without a plan.
type Exposure struct {
	Asset, Value, Chance, AfterPlan string
	Path                            []string
}

// ConditionForm is a security condition as a person types it.
type ConditionForm struct {
	Name          string     `form:"name"`
	Description   string     `form:"description"`
	Substation    string     `form:"substation"`
	Gate          bayes.Gate `form:"gate"`
	Probability   string     `form:"probability"`
	Value         string     `form:"value" label:"critical value"`
	IsolationCost string     `form:"isolation_cost" label:"isolation cost"`
}

// ConditionFormOf returns the form that leaves a node as it is.
func ConditionFormOf(node *bayes.ModelNode) ConditionForm {
	return ConditionForm{node.Name, node.Description, node.Substation, node.Gate, typed(node.Leak), typed(node.Value), typed(node.IsolationCost)}
}

// typed writes a number for a field in which nothing means 0.
func typed(x float64) string {
	if x == 0 {
		return ""
	}
	return strconv.FormatFloat(x, 'f', -1, 64)
}

// ExploitForm is an exploit as a person types it.
type ExploitForm struct {
	From string `form:"from" label:"source condition"`
	Name string `form:"name"`
	// Score is a CVSS score, a CVSS vector or a CVE.
	Score     string `form:"score"`
	Assumed   bool   `form:"assumed"`
	PatchCost string `form:"patch_cost" label:"patch cost"`
}

func cvssOf(exploit bayes.Exploit) string {
	return strconv.FormatFloat(10*exploit.Probability, 'g', 6, 64)
}

// ScoreText returns an exploit's CVSS score, marked if it is assumed.
func ScoreText(exploit bayes.Exploit) string {
	if exploit.Assumed {
		return cvssOf(exploit) + " (assumed)"
	}
	return cvssOf(exploit)
}

// ExploitFormOf returns the form that leaves an exploit as it is.
func ExploitFormOf(exploit bayes.Exploit) ExploitForm {
	return ExploitForm{exploit.From, exploit.Name, cmp.Or(exploit.CVE, exploit.Vector, cvssOf(exploit)), exploit.Assumed, typed(exploit.PatchCost)}
}

// Peers returns a node's exploit with those that share its status and its fate: what one patch
// closes, or what one isolation has closed.
func Peers(model *bayes.Model, node *bayes.ModelNode, at int) (peers []*bayes.Exploit) {
	own := node.Exploits[at]
	for i := range model.Nodes {
		for k, other := range model.Nodes[i].Exploits {
			alike := other.Name == own.Name && (own.Name != "" || other.From == own.From && &model.Nodes[i] == node)
			if own.Status == bayes.Isolated {
				alike = other.From == own.From
			}
			if alike && other.Status == own.Status {
				peers = append(peers, &model.Nodes[i].Exploits[k])
			}
		}
	}
	return peers
}

// NeedsSeveral reports whether a node is an AND gate that deleting an exploit makes easier.
func NeedsSeveral(node *bayes.ModelNode) bool {
	return node.Gate == bayes.AND && len(node.Exploits) > 1
}

// EasedWithout lists the AND gates that deleting a node makes easier.
func EasedWithout(model *bayes.Model, name string) string {
	var eased []string
	for _, node := range model.Nodes {
		if node.Gate != bayes.AND || node.Name == name {
			continue
		}
		if parents := node.ParentNames(); len(parents) > 1 && slices.Contains(parents, name) {
			eased = append(eased, node.Name)
		}
	}
	return words.ListSome(eased, 5)
}

// AssetsForm holds the typed values of critical assets by name. A node whose text is empty is no asset.
type AssetsForm struct {
	Values map[string]string `label:"value of"`
}

// AssetsFormOf returns the form that leaves a model's assets as they are.
func AssetsFormOf(model *bayes.Model) AssetsForm {
	form := AssetsForm{map[string]string{}}
	for _, node := range model.Nodes {
		if node.Value > 0 {
			form.Values[node.Name] = typed(node.Value)
		}
	}
	return form
}

// NodeTableID names a node's table in URLs.
const NodeTableID = "probabilities"
