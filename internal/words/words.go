// Package words builds parts of sentences.
package words

import (
	"fmt"
	"strings"
)

// ListSome joins up to limit items, and counts the rest.
func ListSome(items []string, limit int) string {
	if len(items) <= limit {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], ", "), len(items)-limit)
}
