// Package words builds parts of sentences, and compares names.
package words

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Cut returns at most so many bytes of a text, and no broken character.
func Cut(text string, bytes int) string { return strings.ToValidUTF8(text[:min(len(text), bytes)], "") }

// ListSome joins up to limit items, and counts the rest.
func ListSome(items []string, limit int) string {
	if len(items) <= limit {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], ", "), len(items)-limit)
}

// Key returns a form that is equal for names which differ only in letter case
// or in how Unicode spells their letters.
func Key(name string) string { return strings.ToLower(norm.NFKC.String(name)) }

// Spelling returns the one of the known names that has the Key of name, spaces
// around them aside, or else name itself.
func Spelling(known []string, name string) (spelled string, found bool) {
	key := Key(strings.TrimSpace(name))
	if i := slices.IndexFunc(known, func(other string) bool { return Key(strings.TrimSpace(other)) == key }); i >= 0 {
		return known[i], true
	}
	return name, false
}
