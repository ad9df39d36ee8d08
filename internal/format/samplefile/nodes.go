package samplefile

import (
	"context"
	"io"
	"math"
	"strings"

	"credence/internal/format/table"
	"credence/internal/format/textfile"
	"credence/internal/words"
)

// maxListRows limits a table of edges or nodes.
const maxListRows = 1 << 20

// NoTier is the Tier of a node that was given none.
const NoTier = -1

// NodeRow is what a user knows about one node.
type NodeRow struct {
	Node string
	// Tier is 0 or more, or NoTier.
	Tier int
	// Substation is "" if none was given. Spellings that differ only in
	// letter case become the first of them.
	Substation string
	Line       int
}

// NodeFinder returns a function that gives the index in nodes of a name as a
// user wrote it: exactly, or failing that in any letter case.
func NodeFinder(nodes []string) func(name string) (int, bool) {
	indices := make(map[string]int, 2*len(nodes))
	for i, node := range nodes {
		indices[words.Key(node)] = i
	}
	for i, node := range nodes {
		indices[node] = i
	}
	return func(name string) (int, bool) {
		name = strings.TrimSpace(name)
		// A spreadsheet may add quotes, and separators for empty columns. Our
		// own CSV puts an apostrophe before a name that looks like a formula.
		bare := trimSeparators(name)
		unguarded := strings.TrimPrefix(bare, "'")
		for _, spelling := range []string{name, bare, words.Key(name), words.Key(bare), unguarded, words.Key(unguarded)} {
			if i, ok := indices[spelling]; ok {
				return i, true
			}
		}
		return 0, false
	}
}

func trimSeparators(line string) string { return strings.Trim(strings.TrimSpace(line), "\",; \t") }

// ReadNodeTable reads a table with the column node, and tier, substation or
// both. Other columns are ignored.
func ReadNodeTable(ctx context.Context, name string, r io.Reader) ([]NodeRow, error) {
	t, err := table.Open(ctx, name, r)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	node, tier, substation := t.Column("node"), t.Column("tier"), t.Column("substation")
	if node < 0 || tier < 0 && substation < 0 {
		return nil, textfile.Errorf(name, 0, "the header is %.80q; expected the column node, and tier, substation or both", strings.Join(t.Columns(), ", "))
	}
	var rows []NodeRow
	lineOf, substations := map[string]int{}, map[string]string{}
	for t.Next() {
		row := NodeRow{Node: strings.Clone(t.Row()[node]), Tier: NoTier, Line: t.Line()}
		switch {
		case len(rows) == maxListRows:
			return nil, textfile.Errorf(name, row.Line, "the table has more than the limit of %d nodes", maxListRows)
		case row.Node == "":
			return nil, t.Errorf(row.Line, node, "the row names no node")
		case lineOf[row.Node] != 0:
			return nil, t.Errorf(row.Line, node, "node %.60q already stands on line %d", row.Node, lineOf[row.Node])
		}
		lineOf[row.Node] = row.Line
		if cell := t.Cell(tier); cell != "" && !table.IsNone(cell) {
			value, ok := table.Number(cell)
			if !ok || value < 0 || value > math.MaxInt32 || value != math.Trunc(value) {
				return nil, t.Errorf(row.Line, tier, "%.40q is not a tier; expected a whole number, 0 or more", cell)
			}
			row.Tier = int(value)
		}
		if cell := t.Cell(substation); cell != "" {
			key := words.Key(cell)
			if substations[key] == "" {
				substations[key] = strings.Clone(cell)
			}
			row.Substation = substations[key]
		}
		rows = append(rows, row)
	}
	return rows, t.Err()
}
