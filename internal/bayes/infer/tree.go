package infer

import (
	"slices"

	"credence/internal/bayes"
)

// junctionTree is a forest of cliques, each listed before its parent; one that was
// merged into a later one is left empty. Every scope in it follows one order of
// the variables, so a walk over a clique's cells moves forwards through each table.
type junctionTree struct {
	triangulation elimination
	states        []int
	cliques       []clique
	// homes has, for each node of the model, the smallest clique that holds it.
	homes []int
	// wholeGates has, by node, the gates that are a single table.
	wholeGates map[int]wholeGate
}

type wholeGate struct {
	parents       []int
	clique, table int
}

type clique struct {
	scope []int
	cells int
	// separator is the part of the scope that the parent shares.
	separator []int
	children  []int
	tables    []*table
	// nodes take their evidence here, and their marginals from here.
	nodes []int
}

// treeOf returns nil if the tree would not fit. The price is triangulate's.
func treeOf(model *bayes.Model, price int) *junctionTree {
	limit := float64(MaxGateCells)
	if model.HasTables() {
		limit = MaxCells
	}
	f := factorize(model, limit)
	if f == nil {
		return nil
	}
	e := triangulate(f, limit, price)
	if e.cells > limit {
		return nil
	}
	return newJunctionTree(f, e)
}

// refilled returns the tree of a model that differs from its own only in the chances of some gates.
func (t *junctionTree) refilled(model *bayes.Model, gates []int) *junctionTree {
	refilled := *t
	refilled.cliques = slices.Clone(t.cliques)
	for _, i := range gates {
		whole, found := t.wholeGates[i]
		if !found {
			return newJunctionTree(factorize(model, MaxCells), t.triangulation)
		}
		f, node := factorization{states: t.states}, &model.Nodes[i]
		f.addGateTable(i, node.Gate, node.Leak, inputsOf(node, whole.parents))
		c := &refilled.cliques[whole.clique]
		scope := c.tables[whole.table].scope
		c.tables = slices.Clone(c.tables)
		c.tables[whole.table] = t.newTable(scope, t.transpose(f.factors[0], scope))
	}
	return &refilled
}

// newJunctionTree returns nil if its messages would not fit.
func newJunctionTree(f *factorization, e elimination) *junctionTree {
	turn := bayes.Places(e.order)
	lastFirst := func(a, b int) int { return turn[b] - turn[a] }
	t := &junctionTree{triangulation: e, states: f.states, homes: make([]int, f.nodes), cliques: make([]clique, 0, len(turn))}
	// waiting has the cliques whose separator loses that variable first.
	waiting, holder := make([][]int, len(turn)), make([]int, len(turn))
	for i, v := range e.order {
		separator := slices.Clone(e.neighbours[v])
		slices.SortFunc(separator, lastFirst)
		c := clique{children: waiting[v]}
		// A child that holds this whole clique takes its place.
		if at := slices.IndexFunc(c.children, func(child int) bool { return len(t.cliques[child].separator) > len(separator) }); at >= 0 {
			child := c.children[at]
			c, holder[child] = t.cliques[child], i
			c.children = append(c.children, slices.Delete(waiting[v], at, at+1)...)
			t.cliques[child] = clique{}
		} else {
			c.scope = append(slices.Clip(separator), v)
			c.cells = t.cells(c.scope)
		}
		c.separator, holder[i] = separator, i
		t.cliques = append(t.cliques, c)
		if len(separator) > 0 {
			next := separator[len(separator)-1]
			waiting[next] = append(waiting[next], i)
		}
	}
	for i := len(holder) - 1; i >= 0; i-- {
		holder[i] = holder[holder[i]]
	}
	t.wholeGates = make(map[int]wholeGate, len(f.wholeGates))
	for at, factor := range f.factors {
		scope := slices.Clone(factor.scope)
		slices.SortFunc(scope, lastFirst)
		home, last := holder[turn[scope[len(scope)-1]]], len(scope)-1
		c := &t.cliques[home]
		if f.wholeGates[at] {
			t.wholeGates[factor.scope[last]] = wholeGate{factor.scope[:last], home, len(c.tables)}
		}
		c.tables = append(c.tables, t.newTable(scope, t.transpose(factor, scope)))
	}
	for v := range t.homes {
		t.homes[v] = holder[turn[v]]
	}
	stored := 0
	for i, c := range t.cliques {
		stored += t.cells(c.separator)
		for _, v := range c.scope {
			if v < f.nodes && c.cells < t.cliques[t.homes[v]].cells {
				t.homes[v] = i
			}
		}
	}
	if stored > MaxMessageCells {
		return nil
	}
	for v, home := range t.homes {
		t.cliques[home].nodes = append(t.cliques[home].nodes, v)
	}
	return t
}

func (t *junctionTree) cells(scope []int) int {
	cells := 1
	for _, v := range scope {
		cells *= t.states[v]
	}
	return cells
}

// offsets appends, for each cell of a table over walk, its place in a table over
// scope whose other variables are in their first state.
func (t *junctionTree) offsets(to []int32, walk, scope []int) []int32 {
	start := len(to)
	to = append(to, 0)
	for _, v := range slices.Backward(walk) {
		stride := 0
		if at := slices.Index(scope, v); at >= 0 {
			stride = t.cells(scope[at+1:])
		}
		done := to[start:]
		for state := 1; state < t.states[v]; state++ {
			for _, offset := range done {
				to = append(to, offset+int32(state*stride))
			}
		}
	}
	return to
}

// transpose returns a factor's values with its variables in another order.
func (t *junctionTree) transpose(f factor, scope []int) []float64 {
	values := make([]float64, len(f.values))
	for i, offset := range t.offsets(make([]int32, 0, len(values)), scope, f.scope) {
		values[i] = f.values[offset]
	}
	return values
}

// table is a factor with what a walk needs to skip its zeros.
type table struct {
	factor
	// least is the smallest value above zero.
	least float64
	// live[k] marks the states of the first k+1 variables under which some value
	// is above zero. It is nil for a table without zeros.
	live [][]bool
}

func (t *junctionTree) newTable(scope []int, values []float64) *table {
	result := &table{factor: factor{scope, values}, least: 1}
	zeros := false
	for _, x := range values {
		if x == 0 {
			zeros = true
		} else if x < result.least {
			result.least = x
		}
	}
	if !zeros || len(scope) == 0 {
		return result
	}
	result.live = make([][]bool, len(scope))
	level := make([]bool, len(values))
	for i, x := range values {
		level[i] = x != 0
	}
	for k, v := range slices.Backward(scope) {
		result.live[k] = level
		states := t.states[v]
		above := make([]bool, len(level)/states)
		for i := range above {
			above[i] = slices.Contains(level[i*states:][:states], true)
		}
		level = above
	}
	return result
}
