package samplefile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"credence/internal/format/textfile"
	"credence/internal/words"
)

// maxOrderLines limits an order file, blank lines and comments included.
const maxOrderLines = 1 << 20

// ReadOrder reads one node a line, and returns their indices in nodes. Every
// node must stand once, in any letter case. Blank lines, # comments and a
// heading such as "node" are skipped.
func ReadOrder(ctx context.Context, name string, r io.Reader, nodes []string) ([]int, error) {
	lines := textfile.NewLines(name, textfile.Decode(ctx, r))
	find := NodeFinder(nodes)
	order := make([]int, 0, len(nodes))
	lineOf := make([]int, len(nodes))
	for lines.Number() <= maxOrderLines {
		line, err := lines.Next()
		if errors.Is(err, io.EOF) {
			if len(order) < len(nodes) {
				return nil, textfile.Errorf(name, lines.Number(), "the order ends without %s", missingNodes(nodes, lineOf))
			}
			return order, nil
		}
		if err != nil {
			return nil, err
		}
		line = strings.TrimSpace(line)
		node, known := find(line)
		if !known {
			bare := trimSeparators(line)
			if bare == "" || bare[0] == '#' || len(order) == 0 && isOrderHeading(bare) {
				continue
			}
			return nil, textfile.Errorf(name, lines.Number(), "%.60q is not a node of the samples; expected one node a line", line)
		}
		if lineOf[node] != 0 {
			return nil, textfile.Errorf(name, lines.Number(), "node %q already stands on line %d", nodes[node], lineOf[node])
		}
		lineOf[node] = lines.Number()
		order = append(order, node)
	}
	return nil, textfile.Errorf(name, lines.Number(), "the file has more than the limit of %d lines", maxOrderLines)
}

func isOrderHeading(text string) bool {
	return slices.Contains([]string{"node", "nodes", "name", "order", "variable"}, strings.ToLower(text))
}

// missingNodes lists the first few nodes that stand on no line.
func missingNodes(nodes []string, lineOf []int) string {
	const shown = 5
	var missing []string
	for i, node := range nodes {
		if lineOf[i] == 0 {
			missing = append(missing, fmt.Sprintf("%q", node))
		}
	}
	return words.ListSome(missing, shown)
}
