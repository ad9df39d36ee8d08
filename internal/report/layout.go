package report

import "slices"

var absentNode = NodeStyle{Meaning: "absent here", Shape: "plaintext", Fill: "transparent"}

// ShareLayout gives every picture the nodes and the joined pairs of them all,
// some unseen, in one order, so that all get the same layout. Nodes are matched
// by label. A picture joins a pair at most once.
func ShareLayout(pictures []Graph) {
	var nodes []Node
	var pairs []Edge
	nodeAt, pairAt := map[string]int{}, map[[2]int]int{}
	ends := func(picture Graph, edge Edge) (from, to int) {
		return nodeAt[picture.Nodes[edge.From].Label], nodeAt[picture.Nodes[edge.To].Label]
	}
	for _, picture := range pictures {
		for _, node := range picture.Nodes {
			if _, seen := nodeAt[node.Label]; !seen {
				nodeAt[node.Label] = len(nodes)
				nodes = append(nodes, Node{Label: node.Label, Cluster: node.Cluster, Style: absentNode})
			}
		}
		for _, edge := range picture.Edges {
			from, to := ends(picture, edge)
			if _, seen := pairAt[[2]int{from, to}]; !seen {
				pairAt[[2]int{from, to}], pairAt[[2]int{to, from}] = len(pairs), len(pairs)
				pairs = append(pairs, Edge{From: from, To: to, Style: Hidden})
			}
		}
	}
	for i, picture := range pictures {
		shared := &pictures[i]
		shared.Nodes, shared.Edges, shared.SameSizes = slices.Clone(nodes), slices.Clone(pairs), true
		for _, node := range picture.Nodes {
			at := nodeAt[node.Label]
			node.Cluster = nodes[at].Cluster
			shared.Nodes[at] = node
		}
		for _, edge := range picture.Edges {
			from, to := ends(picture, edge)
			at := pairAt[[2]int{from, to}]
			edge.From, edge.To, edge.Backward = pairs[at].From, pairs[at].To, edge.Backward != (from != pairs[at].From)
			shared.Edges[at] = edge
		}
	}
}
