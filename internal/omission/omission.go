// Package omission is the one way to say that input takes no part in a result.
//
// An Omission is worded where the input is left out, and then travels among the
// notes of its file, data set or run, which are stored and sent as text. Pages
// call Split, so that it is not folded away with the other notes.
package omission

import (
	"fmt"
	"regexp"
	"strings"
)

// maxNames keeps a sentence readable.
const maxNames = 10

// Omission is something that was left out, for one reason.
type Omission struct {
	// What is a singular noun whose plural ends in s, such as "column".
	What string
	// Names says which. Count is needed only where they are not all named.
	Names []string
	Count int
	// Where, if set, is what they belong to, such as a file or a scenario.
	Where string
	// Why gives the cause, and the remedy if there is one.
	Why string
}

// Of returns the omission of one named thing.
func Of(what, name, why string) Omission {
	return Omission{What: what, Names: []string{name}, Why: why}
}

// In returns the omission with its place.
func (o Omission) In(where string) Omission {
	o.Where = where
	return o
}

// String gives "Left out line 2: it has no time." or "Left out 2 columns (a, b) of plant.csv: text."
func (o Omission) String() string {
	count := max(o.Count, len(o.Names))
	subject := fmt.Sprint(count, " ", o.What)
	if count != 1 {
		subject += "s"
	}
	switch {
	case count == 1 && len(o.Names) == 1:
		subject = o.What + " " + o.Names[0]
	case len(o.Names) > maxNames:
		subject += " (" + strings.Join(o.Names[:maxNames], ", ") + ", …)"
	case len(o.Names) > 0:
		subject += " (" + strings.Join(o.Names, ", ") + ")"
	}
	if o.Where != "" {
		subject += " of " + o.Where
	}
	return "Left out " + subject + ": " + strings.TrimSuffix(o.Why, ".") + "."
}

// List gathers omissions, in the order in which they were first met.
type List []Omission

// Add joins the omission to one of the same kind, place and reason, if there is one.
func (l *List) Add(o Omission) {
	for i := range *l {
		if like := &(*l)[i]; like.What == o.What && like.Where == o.Where && like.Why == o.Why {
			like.Count = max(like.Count, len(like.Names)) + max(o.Count, len(o.Names))
			like.Names = append(like.Names[:len(like.Names):len(like.Names)], o.Names...)
			return
		}
	}
	*l = append(*l, o)
}

// Notes words each omission, but for those of nothing.
func (l List) Notes() []string {
	var notes []string
	for _, o := range l {
		if o.Count+len(o.Names) > 0 {
			notes = append(notes, o.String())
		}
	}
	return notes
}

// worded allows for a file's name in front.
var worded = regexp.MustCompile(`(^|: )Left out `)

// Split tells the omissions from the other notes, and keeps the order of both.
func Split(notes []string) (omissions, others []string) {
	for _, note := range notes {
		if worded.MatchString(note) {
			omissions = append(omissions, note)
		} else {
			others = append(others, note)
		}
	}
	return omissions, others
}
