package classify

import (
	"errors"
	"fmt"
	"slices"
)

// A saved model beyond these limits is damaged.
const mostNeighbours, mostGamma, mostUnits = 10_000, 1e6, 1000

// require names the part of a model that is damaged, unless it is sound.
func require(sound bool, part string) error {
	if sound {
		return nil
	}
	return fmt.Errorf("its %s do not fit together", part)
}

func isIndex(index, length int) bool { return 0 <= index && index < length }

// isTree reports whether the nodes are one tree in preorder, so that a walk ends
// and meets none twice. right gives a node's right child, or 0 for a leaf.
func isTree(nodes int, right func(at int) int) bool {
	var waiting []int
	for at := range nodes {
		switch last := len(waiting) - 1; {
		case right(at) != 0:
			waiting = append(waiting, right(at))
		case last < 0:
			return at == nodes-1
		case waiting[last] != at+1:
			return false
		default:
			waiting = waiting[:last]
		}
	}
	return false
}

func (t Tree) check(width int) error {
	return require(isTree(len(t.Nodes), func(at int) int { return int(t.Nodes[at].Right) }) &&
		!slices.ContainsFunc(t.Nodes, func(n Node) bool { return !isIndex(int(n.Feature), width) || n.Attack < 0 || n.Attack > 1 }), "nodes")
}

func (f Forest) check(width int) error {
	if len(f.Trees) == 0 {
		return errors.New("it has no trees")
	}
	for i, tree := range f.Trees {
		if err := tree.check(width); err != nil {
			return fmt.Errorf("tree %d: %w", i+1, err)
		}
	}
	return nil
}

func (m GaussianBayes) check(width int) error {
	return require(len(m.Normal) == len(m.Attack) && len(m.Normal) <= width, "distributions")
}

func (m BernoulliBayes) check(width int) error {
	return require(len(m.Weights) == len(m.Splits) && len(m.Weights) <= width, "weights and splits")
}

func (s Standardiser) fits(width int) bool {
	return width > 0 && len(s.Mean) == width && len(s.Scale) == width && slices.Min(s.Scale) >= 0x1p-1000
}

func (m SVC) check(width int) error {
	// The kernel indexes a table by distance, which must therefore stay finite.
	outlying := slices.ContainsFunc(m.Vectors, isOutlying)
	return require(m.Standardiser.fits(width) && len(m.Vectors) == len(m.Weights)*width && !outlying && m.Gamma > 0 && m.Gamma <= mostGamma, "support vectors")
}

func isOutlying(v float64) bool { return v < -farthest || v > farthest }

func (p Perceptron) check(width int) error {
	last := len(p.Widths) - 1
	if last < 1 || last > MaxLayers+1 || p.Widths[0] != width || p.Widths[last] != 1 {
		return require(false, "layers")
	}
	weights := 0
	for l, units := range p.Widths[1:] {
		if units < 1 || units > mostUnits {
			return require(false, "layers")
		}
		weights += units * (p.Widths[l] + 1)
	}
	return require(p.Standardiser.fits(width) && len(p.Weights) == weights, "weights")
}

func (m KNN) check(width int) error {
	features, points := len(m.Features), len(m.Votes)
	if m.K < 1 || m.K > mostNeighbours || !m.Standardiser.fits(features) || len(m.Points) != points*features ||
		slices.ContainsFunc(m.Points, isOutlying) ||
		slices.ContainsFunc(m.Features, func(f int) bool { return !isIndex(f, width) }) ||
		slices.ContainsFunc(m.Votes, func(v Votes) bool { return v.Rows < 1 || v.Rows > 1<<31 || !isIndex(v.Attacks, v.Rows+1) }) {
		return require(false, "points")
	}
	return require(isTree(len(m.Regions), func(at int) int { return m.Regions[at].Right }) &&
		!slices.ContainsFunc(m.Regions, func(r Region) bool {
			return !isIndex(r.Start, r.End) || r.End > points || r.Right == 0 && r.End-r.Start > leafPoints ||
				!isIndex(r.Feature, features) || len(r.Low) != features || len(r.High) != features
		}), "regions")
}
