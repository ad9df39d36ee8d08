package words

import (
	"cmp"
	"slices"
	"strings"
)

// Nearest returns up to limit of the names that are most like a typed one: those that
// hold it, and then those that hold at least half of its pairs of letters.
func Nearest(names []string, typed string, limit int) (nearest []string) {
	const longest = 100
	typed = Key(strings.TrimSpace(Cut(typed, longest)))
	type match struct {
		name   string
		shared int
	}
	var matches []match
	for _, name := range names {
		key, shared := Key(name), 0
		for i := range len(typed) - 1 {
			if strings.Contains(key, typed[i:i+2]) {
				shared++
			}
		}
		if strings.Contains(key, typed) {
			matches = append(matches, match{name, len(typed)})
		} else if shared >= max(1, (len(typed)-1)/2) {
			matches = append(matches, match{name, shared})
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Or(b.shared-a.shared, len(a.name)-len(b.name)) })
	for _, m := range matches[:min(len(matches), limit)] {
		nearest = append(nearest, m.name)
	}
	return nearest
}
