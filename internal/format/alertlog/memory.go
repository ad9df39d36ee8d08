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

// addCopy is add for an entry whose texts are still parts of a line.
func (r *Reader) addCopy(place int, format string, e *entry) {
	e.Written = strings.Clone(e.Written)
	e.Signature, e.Message, e.Class = r.keep(e.Signature), r.keep(e.Message), r.keep(e.Class)
	e.Protocol, e.Sensor = r.keep(e.Protocol), r.keep(e.Sensor)
	r.add(place, format, e)
}
