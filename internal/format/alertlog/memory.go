package alertlog

import "strings"

// memory spares the work on texts that a log repeats. It forgets all when it is full.
type memory[T any] map[string]T

func (m *memory[T]) put(text string, value T) {
	const mostTexts, longestText = 1 << 15, 512
	if *m == nil || len(*m) == mostTexts {
		*m = memory[T]{}
	}
	if len(text) <= longestText {
		(*m)[text] = value
	}
}

// keep returns a copy of text that alerts share, so that none holds on to its line.
func (r *Reader) keep(text string) string {
	if text == "" {
		return ""
	}
	kept, known := r.texts[text]
	if !known {
		kept = strings.Clone(text)
		r.texts.put(kept, kept)
	}
	return kept
}
