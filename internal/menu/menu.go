// Package menu describes the values that a setting or a control offers.
package menu

import (
	"fmt"
	"slices"
	"strings"

	"credence/internal/lists"
	"credence/internal/refusal"
)

// Option is one value, with the label to show for it.
type Option struct {
	Value, Label string
}

// Plain returns the option that shows its value.
func Plain[T any](value T) Option {
	text := fmt.Sprint(value)
	return Option{text, text}
}

// Options lists the values of a setting, with its default first.
type Options []Option

// Values returns the values without their labels.
func (o Options) Values() []string {
	return lists.Map(o, func(option Option) string { return option.Value })
}

// Label returns a value's label, or the value itself if it is not listed.
func (o Options) Label(value string) string {
	if at := slices.IndexFunc(o, func(option Option) bool { return option.Value == value }); at >= 0 {
		return o[at].Label
	}
	return value
}

// Check refuses, for a field, a value that is not listed.
func (o Options) Check(field, value string) error {
	if values := o.Values(); !slices.Contains(values, value) {
		return refusal.Field(field, "%q is not one of %s", value, strings.Join(values, ", "))
	}
	return nil
}
