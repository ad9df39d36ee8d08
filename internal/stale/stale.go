// Package stale keeps one person's edit from undoing another's. A form sends the
// values that it showed beside those that were typed, and Merge holds both
// against what is stored by then.
package stale

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"credence/internal/refusal"
)

// Edit is a sent form. T is a struct that survives JSON. A field's tag `label`
// names it in a Conflict, and otherwise its name in lower case does.
type Edit[T any] struct {
	// Base is what the form showed. Without one, as in a call of the API, Sent overwrites.
	Base *T
	Sent T
	// Err says why the form could not be read. Merge refuses the edit with it.
	Err error
}

// Name is a form that renames something.
type Name struct{ Name string }

// Conflict refuses an edit of fields that someone else has changed too.
type Conflict struct {
	// Theirs says what each of those fields holds now.
	Theirs []string
	// Base is the JSON of a base that has seen those values. Sent with it, the same edit replaces them.
	Base string
}

func (c *Conflict) Error() string {
	const listed = 5
	text := "someone else changed this meanwhile: " + strings.Join(c.Theirs[:min(listed, len(c.Theirs))], "; ")
	if len(c.Theirs) > listed {
		text += fmt.Sprintf("; and %d more", len(c.Theirs)-listed)
	}
	return text
}

// Merge returns stored with the fields that the sender changed, or a *Conflict if
// one of them has been given another value since. Each key that is sent in a map
// is a field of its own. A []string is a set, in which additions and removals merge.
func (e Edit[T]) Merge(stored T) (T, error) {
	if e.Err != nil {
		return stored, e.Err
	}
	base, merged := *cmp.Or(e.Base, &stored), stored
	bases, sent, results := reflect.ValueOf(&base).Elem(), reflect.ValueOf(e.Sent), reflect.ValueOf(&merged).Elem()
	var conflict Conflict
	for i := range sent.NumField() {
		field := sent.Type().Field(i)
		label := cmp.Or(field.Tag.Get("label"), strings.ToLower(field.Name))
		seen, result := conflict.merge(label, bases.Field(i), sent.Field(i), results.Field(i))
		bases.Field(i).Set(seen)
		results.Field(i).Set(result)
	}
	if conflict.Theirs == nil {
		return merged, nil
	}
	seen, err := json.Marshal(base)
	if err != nil {
		return stored, err
	}
	slices.Sort(conflict.Theirs)
	conflict.Base = string(seen)
	return stored, refusal.Conflict.Wrap(&conflict)
}

// merge returns one field's base once a conflict has been seen, and its merged value.
func (c *Conflict) merge(label string, base, sent, stored reflect.Value) (seen, merged reflect.Value) {
	switch {
	case sent.Kind() == reflect.Map:
		seen, merged = copyOf(base), copyOf(stored)
		for key, value := range sent.Seq2() {
			seenEntry, entry := c.merge(fmt.Sprint(label, " ", key), entryOf(base, key), value, entryOf(stored, key))
			seen.SetMapIndex(key, seenEntry)
			merged.SetMapIndex(key, entry)
		}
		return seen, merged
	case sent.Kind() == reflect.Slice:
		return base, reflect.ValueOf(mergeSets(base.Interface().([]string), sent.Interface().([]string), stored.Interface().([]string)))
	case sent.Equal(base) || sent.Equal(stored):
		return base, stored
	case stored.Equal(base):
		return base, sent
	}
	now := fmt.Sprintf("“%v”", stored)
	if now == "“”" {
		now = "nothing"
	}
	c.Theirs = append(c.Theirs, "the "+label+" changed to "+now)
	return stored, stored
}

func copyOf(entries reflect.Value) reflect.Value {
	copied := reflect.MakeMap(entries.Type())
	for key, value := range entries.Seq2() {
		copied.SetMapIndex(key, value)
	}
	return copied
}

func entryOf(entries, key reflect.Value) reflect.Value {
	if value := entries.MapIndex(key); value.IsValid() {
		return value
	}
	return reflect.Zero(entries.Type().Elem())
}

func mergeSets(base, sent, stored []string) []string {
	merged := slices.DeleteFunc(slices.Clone(stored), func(member string) bool { return slices.Contains(base, member) && !slices.Contains(sent, member) })
	for _, member := range sent {
		if !slices.Contains(base, member) && !slices.Contains(stored, member) {
			merged = append(merged, member)
		}
	}
	return merged
}
