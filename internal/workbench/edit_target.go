package workbench

import (
	"cmp"
	"context"
	"slices"

	"credence/internal/bayes"
	"credence/internal/refusal"
	"credence/internal/stale"
	"credence/internal/view"
)

// Target is what a form of the editor is about, in one version of a graph.
type Target struct {
	Graph view.Graph
	// Node is a name, if any, and Exploit a position among that node's, or -1.
	Node    string
	Exploit int
}

func (t Target) exploits() []bayes.Exploit {
	if node := t.Graph.Model.Node(t.Node); node != nil {
		return node.Exploits
	}
	return nil
}

func (t Target) hasExploit() bool { return t.Exploit >= 0 && t.Exploit < len(t.exploits()) }

// Latest finds a target in its graph's latest version.
func (l *Library) Latest(ctx context.Context, shown Target) (now Target, err error) {
	if now.Graph, err = l.Get(ctx, shown.Graph.ID, 0); err != nil {
		return now, err
	}
	names, err := l.Renames(ctx, shown.Graph, now.Graph)
	now.Node, now.Exploit = cmp.Or(names[shown.Node], shown.Node), shown.Exploit
	if err != nil || !shown.hasExploit() {
		return now, err
	}
	before, after := slices.Clone(shown.exploits()), now.exploits()
	for i, exploit := range before {
		before[i].From = cmp.Or(names[exploit.From], exploit.From)
	}
	if now.hasExploit() && after[now.Exploit] == before[shown.Exploit] {
		return now, nil
	}
	if now.Exploit = slices.Index(after, before[shown.Exploit]); now.Exploit >= 0 {
		return now, nil
	}
	// It was changed if one from the same node or of the same name stands in its place.
	if now.Exploit = shown.Exploit; len(after) == len(before) && !slices.Contains(before, after[now.Exploit]) {
		if old, changed := before[now.Exploit], after[now.Exploit]; old.From == changed.From || old.Name == changed.Name {
			return now, nil
		}
	}
	return now, refusal.Errorf("someone has removed or replaced this exploit meanwhile")
}

// MergeCondition returns the form that makes an edit on top of what the target holds.
func (t Target) MergeCondition(edit stale.Edit[view.ConditionForm]) (view.ConditionForm, error) {
	node := t.Graph.Model.Node(t.Node)
	if node == nil {
		return edit.Sent, refusal.Errorf("the graph no longer has a condition %q", t.Node)
	}
	return edit.Merge(view.ConditionFormOf(node))
}

// MergeExploit is MergeCondition for the target's exploit.
func (t Target) MergeExploit(edit stale.Edit[view.ExploitForm]) (view.ExploitForm, error) {
	if !t.hasExploit() {
		return edit.Sent, refusal.Errorf("%q has no such exploit", t.Node)
	}
	return edit.Merge(view.ExploitFormOf(t.exploits()[t.Exploit]))
}
