package experiment

import (
	"encoding"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"credence/internal/duration"
	"credence/internal/lists"
	"credence/internal/menu"
	"credence/internal/method"
)

// Widget is how a form asks for a field.
type Widget int

// The widgets. A list of numbers is one line of text.
const (
	TextBox Widget = iota
	Switch
	OneOf
	SomeOf
	File
	Files
)

// Field describes one field of a spec. It comes from the struct field's tags:
// json, label, help, group, and for numbers and durations min and max. A list
// may be empty only with `optional:"true"`, and repeat a value only with
// `repeats:"true"`. A switch with `optin:"true"` starts off on a new form, whatever
// its default in a spec. A list with `role:"learner"` also takes users' own methods, and a
// field with `for:"pc k2"` is a setting of those methods, which may be given several values.
type Field struct {
	Name, Label, Help string
	// Group heads the part of the form; one that starts with "More" is folded.
	Group   string
	Widget  Widget
	Choices menu.Options
	// Item is the type of the value, or of each value in a list.
	Item reflect.Type
	// Shelf, from the tag shelf, is where a server's library keeps files for it.
	Shelf    string
	List     bool
	Min, Max string
	Role     method.Role
	// Varies is set if the field may be given several values, each of which is tried.
	Varies                   bool
	methods                  []string
	optional, repeats, optIn bool
	index                    []int
}

// MaxListLength bounds the values of one field.
const MaxListLength = 1000

const maxTextLength = 200

// TakesFiles reports whether the field is an Input or a list of them.
func (f Field) TakesFiles() bool { return f.Widget == File || f.Widget == Files }

func fieldsOf(spec reflect.Type, choices map[string]menu.Options) []Field {
	var fields []Field
	for _, source := range reflect.VisibleFields(spec) {
		tag := source.Tag
		if tag.Get("label") == "" {
			continue
		}
		field := Field{
			Name: tag.Get("json"), Label: tag.Get("label"), Help: tag.Get("help"), Group: tag.Get("group"),
			Min: tag.Get("min"), Max: tag.Get("max"), Choices: choices[tag.Get("json")], Shelf: tag.Get("shelf"),
			List: source.Type.Kind() == reflect.Slice, optional: tag.Get("optional") != "", repeats: tag.Get("repeats") != "",
			optIn: tag.Get("optin") != "", index: source.Index, Role: method.Role(tag.Get("role")),
		}
		if field.Varies = tag.Get("for") != ""; field.Varies {
			field.methods = strings.Fields(tag.Get("for"))
		}
		if field.Item = source.Type; field.List {
			field.Item = source.Type.Elem()
		}
		switch {
		case field.Choices != nil && (field.List || field.Varies):
			field.Widget = SomeOf
		case field.Choices != nil:
			field.Widget = OneOf
		case source.Type.Kind() == reflect.Bool:
			field.Widget = Switch
		case source.Type == reflect.TypeFor[Input]():
			field.Widget = File
		case source.Type == reflect.TypeFor[[]Input]():
			field.Widget = Files
		}
		fields = append(fields, field)
	}
	// Where methods are compared, so may seeds be.
	if slices.ContainsFunc(fields, func(f Field) bool { return f.Role != "" }) {
		seed := &fields[slices.IndexFunc(fields, func(f Field) bool { return f.Name == SeedField })]
		seed.Varies, seed.Help = true, seed.Help+" List several to see how much it matters."
	}
	return fields
}

// set parses and checks a setting's items, and stores them in spec.
// JSON, forms and flags all arrive here.
func (f Field) set(spec reflect.Value, setting Setting) error {
	target, texts := spec.FieldByIndex(f.index), slices.Clone(setting.Texts)
	for i := 0; setting.Typed && i < len(texts); i++ {
		texts[i] = f.ungrouped(texts[i])
	}
	if !f.List {
		if len(texts) == 0 {
			return errors.New("needs a value")
		} else if len(texts) > 1 {
			return errors.New("takes one value, not a list")
		}
		return f.setItem(target, texts[0])
	}
	if f.Widget == Files { // as for one file, an empty text names none
		texts = lists.Where(texts, func(text string) bool { return strings.TrimSpace(text) != "" })
	}
	if len(texts) == 0 && !f.optional {
		return errors.New("needs at least one value")
	}
	if len(texts) > MaxListLength {
		return fmt.Errorf("takes at most %d values", MaxListLength)
	}
	list := reflect.MakeSlice(target.Type(), len(texts), len(texts))
	for i, text := range texts {
		if err := f.setItem(list.Index(i), text); err != nil {
			return err
		}
		for earlier := range i {
			if !f.repeats && (list.Index(earlier).Equal(list.Index(i)) || f.Role != "" && strings.EqualFold(texts[earlier], text)) {
				return fmt.Errorf("lists %s twice", text)
			}
		}
	}
	target.Set(list)
	return nil
}

func (f Field) setItem(target reflect.Value, text string) error {
	text = strings.TrimSpace(text)
	if f.Choices != nil {
		at := slices.IndexFunc(f.Choices, func(c menu.Option) bool { return strings.EqualFold(c.Value, text) })
		// A stored spec may name a method that this process lacks. Only a plan refuses that.
		if at >= 0 {
			text = f.Choices[at].Value
		} else if f.Role == "" || !method.IsName(text) {
			return fmt.Errorf("%.60q is not one of %s", text, strings.Join(f.Choices.Values(), ", "))
		}
	}
	if err := parse(target, text); err != nil {
		return err
	}
	if f.Min == "" {
		return nil
	}
	low, high := reflect.New(target.Type()).Elem(), reflect.New(target.Type()).Elem()
	if err := errors.Join(parse(low, f.Min), parse(high, f.Max)); err != nil {
		return err
	}
	if magnitude(target) < magnitude(low) || magnitude(target) > magnitude(high) {
		return fmt.Errorf("%s is not between %s and %s", text, f.Min, f.Max)
	}
	return nil
}

func magnitude(number reflect.Value) float64 {
	return number.Convert(reflect.TypeFor[float64]()).Float()
}

func parse(target reflect.Value, text string) error {
	if _, err := strconv.ParseFloat(text, 64); err == nil && target.Type() == reflect.TypeFor[duration.Duration]() {
		text += "s" // in a spec, a bare number means seconds
	}
	if unmarshaler, ok := reflect.TypeAssert[encoding.TextUnmarshaler](target.Addr()); ok {
		return unmarshaler.UnmarshalText([]byte(text))
	}
	switch target.Kind() {
	case reflect.String:
		if len([]rune(text)) > maxTextLength {
			return fmt.Errorf("is longer than %d characters", maxTextLength)
		}
		target.SetString(text)
	case reflect.Bool:
		value, err := strconv.ParseBool(text)
		if err != nil {
			return fmt.Errorf("%.60q is neither true nor false", text)
		}
		target.SetBool(value)
	case reflect.Uint64:
		value, err := strconv.ParseUint(strings.TrimSuffix(text, ".0"), 10, 64)
		if err != nil {
			return fmt.Errorf("%.60q is not a whole number of zero or more", text)
		}
		target.SetUint(value)
	default:
		value, err := strconv.ParseFloat(text, 64)
		switch {
		case err != nil || math.IsNaN(value) || math.IsInf(value, 0):
			return fmt.Errorf("%.60q is not a number", text)
		case target.CanFloat():
			target.SetFloat(value)
		case value != math.Trunc(value):
			return fmt.Errorf("%s is not a whole number", text)
		default:
			target.SetInt(int64(max(-1<<53, min(value, 1<<53))))
		}
	}
	return nil
}

// texts returns the field's items as set reads them.
func (f Field) texts(spec reflect.Value) []string {
	source := spec.FieldByIndex(f.index)
	if !f.List {
		return []string{fmt.Sprint(source.Interface())}
	}
	texts := make([]string, source.Len())
	for i := range texts {
		texts[i] = fmt.Sprint(source.Index(i).Interface())
	}
	return texts
}
