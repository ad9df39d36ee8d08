// Package words builds parts of sentences.
package words

import (
	"fmt"
	"strings"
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
