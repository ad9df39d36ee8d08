package workbench

import (
	"context"
	"maps"

	"credence/internal/bayes"
	"credence/internal/record"
	"credence/internal/view"
)

// Renames returns the name in one version of each node that has another name in
// a second. It follows both back through the history to where they meet.
func (l *Library) Renames(ctx context.Context, from, to view.Graph) (map[string]string, error) {
	versions, err := l.shelves.ItemVersions(ctx, record.GraphShelf, from.ID)
	if err != nil {
		return nil, err
	}
	// A restored version continues from the first with its content.
	origins := map[string]int{}
	for _, version := range versions {
		origins[version.SHA256] = version.Version
	}
	old, renamed := lineageOf(from), lineageOf(to)
	for old.hash != renamed.hash {
		later := old
		if origins[renamed.hash] > origins[old.hash] {
			later = renamed
		}
		hash := versions[len(versions)-origins[later.hash]+1].SHA256
		model, err := l.model(ctx, hash)
		if err != nil {
			return nil, err
		}
		later.stepBack(hash, model)
	}
	names := map[string]string{}
	for ancestor, name := range old.descendants {
		if other, found := renamed.descendants[ancestor]; found && other != name {
			names[name] = other
		}
	}
	return names, nil
}

// lineage holds what the nodes of an earlier version are called in a later one.
type lineage struct {
	hash        string
	model       *bayes.Model
	descendants map[string]string
}

func lineageOf(graph view.Graph) *lineage {
	l := &lineage{graph.SHA256, graph.Model, map[string]string{}}
	for _, node := range graph.Model.Nodes {
		l.descendants[node.Name] = node.Name
	}
	return l
}

// stepBack takes a node as renamed if its name is the only one that differs from the version before.
func (l *lineage) stepBack(hash string, before *bayes.Model) {
	var changed []int
	for i := range min(len(before.Nodes), len(l.model.Nodes)) {
		if before.Nodes[i].Name != l.model.Nodes[i].Name {
			changed = append(changed, i)
		}
	}
	if len(changed) == 1 && len(before.Nodes) == len(l.model.Nodes) {
		if descendant, found := l.descendants[l.model.Nodes[changed[0]].Name]; found {
			l.descendants[before.Nodes[changed[0]].Name] = descendant
		}
	}
	positions := before.Positions()
	maps.DeleteFunc(l.descendants, func(name, _ string) bool { _, existed := positions[name]; return !existed })
	l.hash, l.model = hash, before
}
