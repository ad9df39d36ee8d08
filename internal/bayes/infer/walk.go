package infer

import (
	"context"
	"slices"
)

const (
	// blockCells bounds the block of a clique's last variables, which is
	// computed in flat loops. Larger blocks skip fewer zeros.
	blockCells = 128
	// blocksPerCheck is how often a walk looks for cancellation.
	blocksPerCheck = 1 << 10
)

// walker adds the product of its inputs to each of its outputs. It fixes a
// clique's first variables one by one, and turns back where an input has only
// zeros left. A table is used as soon as its last variable is fixed.
type walker struct {
	arithmetic
	ctx     context.Context
	tree    *junctionTree
	inputs  []*table
	outputs []factor

	levels []level
	// prefixes has, for each table and fixed variable of it, the index of the
	// states up to there. The first entry is the empty prefix.
	prefixes      []int
	reads, writes []blockAccess
	offsets       []int32
	block         []float64
	// summed says that some output is complete before the block.
	summed bool
	blocks int
	err    error
}

// level is the work at one fixed variable.
type level struct {
	states        int
	steps         []step
	reads, writes []cellAccess
}

// step extends a table's prefix by the level's state.
type step struct {
	from, to int
	live     []bool
}

type cellAccess struct {
	values []float64
	prefix int
}

type blockAccess struct {
	cellAccess
	stride  int
	offsets []int32
}

func (w *walker) walk(scope []int) error {
	if err := w.ctx.Err(); err != nil {
		return err
	}
	fixed := len(scope) - 1
	for fixed > 0 && w.tree.cells(scope[fixed-1:]) <= blockCells {
		fixed--
	}
	cells := w.tree.cells(scope[fixed:])
	w.block, w.levels = slices.Grow(w.block[:0], cells)[:cells], slices.Grow(w.levels[:0], fixed)[:fixed]
	for i := range w.levels {
		l := &w.levels[i]
		*l = level{w.tree.states[scope[i]], l.steps[:0], l.reads[:0], l.writes[:0]}
	}
	w.prefixes, w.reads, w.writes, w.offsets, w.summed = append(w.prefixes[:0], 0), w.reads[:0], w.writes[:0], w.offsets[:0], false
	for _, input := range w.inputs {
		if access, l := w.plan(scope, input.factor, input.live); l != nil {
			l.reads = append(l.reads, access.cellAccess)
		} else {
			w.reads = append(w.reads, access)
		}
	}
	for _, output := range w.outputs {
		if access, l := w.plan(scope, output, nil); l != nil {
			l.writes, w.summed = append(l.writes, access.cellAccess), true
		} else {
			w.writes = append(w.writes, access)
		}
	}
	w.visit(0, w.one())
	return w.err
}

// plan adds a table's steps. It returns the level that completes the table, or
// nil if the block does.
func (w *walker) plan(scope []int, f factor, live [][]bool) (blockAccess, *level) {
	access, k := blockAccess{cellAccess: cellAccess{values: f.values}}, 0
	for i := range w.levels {
		if k == len(f.scope) || f.scope[k] != scope[i] {
			continue
		}
		l, next := &w.levels[i], step{from: access.prefix, to: len(w.prefixes)}
		if live != nil {
			next.live = live[k]
		}
		l.steps, w.prefixes, access.prefix = append(l.steps, next), append(w.prefixes, 0), next.to
		if k++; k == len(f.scope) {
			return access, l
		}
	}
	start := len(w.offsets)
	w.offsets = w.tree.offsets(w.offsets, scope[len(w.levels):], f.scope[k:])
	access.stride, access.offsets = w.tree.cells(f.scope[k:]), w.offsets[start:]
	return access, nil
}

// visit returns the sum of the cells under the states fixed so far, whose
// complete inputs multiply to weight.
func (w *walker) visit(depth int, weight float64) float64 {
	if depth == len(w.levels) {
		return w.visitBlock(weight)
	}
	l, prefixes, total := &w.levels[depth], w.prefixes, w.zero()
states:
	for state := 0; state < l.states && w.err == nil; state++ {
		for i := range l.steps {
			s := &l.steps[i]
			prefix := prefixes[s.from]*l.states + state
			if s.live != nil && !s.live[prefix] {
				continue states
			}
			prefixes[s.to] = prefix
		}
		product := weight
		for _, read := range l.reads {
			product = w.times(product, read.values[prefixes[read.prefix]])
		}
		sum := w.visit(depth+1, product)
		for _, write := range l.writes {
			cell := &write.values[prefixes[write.prefix]]
			*cell = w.plus(*cell, sum)
		}
		total = w.plus(total, sum)
	}
	return total
}

func (w *walker) visitBlock(weight float64) float64 {
	if w.blocks++; w.blocks%blocksPerCheck == 0 {
		w.err = w.ctx.Err()
	}
	block, sum := w.block, w.zero()
	for i := range block {
		block[i] = weight
	}
	for i := range w.reads {
		read := &w.reads[i]
		w.multiply(block, read.values[w.prefixes[read.prefix]*read.stride:], read.offsets)
	}
	for i := range w.writes {
		write := &w.writes[i]
		w.accumulate(write.values[w.prefixes[write.prefix]*write.stride:], block, write.offsets)
	}
	if w.summed {
		for _, x := range block {
			sum = w.plus(sum, x)
		}
	}
	return sum
}
