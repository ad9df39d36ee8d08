package experiment

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"credence/internal/lists"
	"credence/internal/method"
)

// SeedField is the name of the seed in a spec.
const SeedField = "seed"

// Chosen stands for a trial's settings where they are chosen inside it.
const Chosen = "chosen"

// Variation is a field of one value that was given several, or a setting of a user's own method, which is named METHOD.SETTING.
// A field's own value is the first of them.
type Variation struct {
	Name, Label string
	Values      []string
	// methods are those that it applies to, or nil for the seed.
	methods []string
}

func (v Variation) appliesTo(name string) bool {
	return slices.ContainsFunc(v.methods, func(m string) bool { return strings.EqualFold(m, name) })
}

// Key is what a variant calls the variation.
func (v Variation) Key() string { return v.Name[strings.LastIndexByte(v.Name, '.')+1:] }

// A variant is one value of each variation, as text that a person can read: "alpha=0.01, score=bic".
const variantJoint = ", "

// Variants returns every combination of the settings that vary for a method. Without any it is one, which is empty.
func (c Common) Variants(name string) []string {
	variants := []string{""}
	for _, v := range c.Varied {
		if len(v.Values) > 1 && v.appliesTo(name) {
			variants = combine(variants, v)
		}
	}
	return variants
}

// Trials returns the Variants, or Chosen alone if there are several to choose among.
func (c Common) Trials(name string, choose bool) []string {
	variants := c.Variants(name)
	if choose && len(variants) > 1 {
		return []string{Chosen}
	}
	return variants
}

// Seeded returns each variant under each seed, if there are several.
func (c Common) Seeded(variants []string) []string {
	for _, v := range c.Varied {
		if v.Name == SeedField {
			return combine(variants, v)
		}
	}
	return variants
}

// VariantCount bounds the variants of any method under all seeds, before they are listed.
func (c Common) VariantCount() int {
	count := 1
	for _, v := range c.Varied {
		count = min(count*len(v.Values), MaxTrials+1)
	}
	return count
}

func combine(variants []string, v Variation) (all []string) {
	for _, variant := range variants {
		for _, value := range v.Values {
			all = append(all, strings.TrimPrefix(variant+variantJoint+v.Key()+"="+value, variantJoint))
		}
	}
	return all
}

// CutVariant returns the value of a key in a variant, which is "" if it has none, and the rest.
func CutVariant(variant, key string) (value, rest string) {
	parts := slices.DeleteFunc(strings.Split(variant, variantJoint), func(part string) bool {
		text, is := strings.CutPrefix(part, key+"=")
		if is {
			value = text
		}
		return is
	})
	return value, strings.Join(parts, variantJoint)
}

// ValueIn returns the variation's value in a method's variant, or "".
func (v Variation) ValueIn(name, variant string) (value, rest string) {
	if v.methods != nil && !v.appliesTo(name) {
		return "", variant
	}
	return CutVariant(variant, v.Key())
}

// Apply returns a spec's struct with the fields as a method's variant has them.
func Apply[S embedsCommon](settings S, name, variant string) S {
	for _, v := range settings.common().Varied {
		fields := fieldsOf(reflect.TypeFor[S](), nil)
		at := slices.IndexFunc(fields, func(f Field) bool { return f.Name == v.Name })
		if value, _ := v.ValueIn(name, variant); at >= 0 && value != "" {
			_ = fields[at].setOne(reflect.ValueOf(&settings).Elem(), value) // It was checked when the spec was read.
		}
	}
	return settings
}

// setOne gives a field one value of its variation. That of a list has its items joined by x, as in 5x2.
func (f Field) setOne(spec reflect.Value, value string) error {
	if !f.List {
		return f.set(spec, Setting{Texts: []string{value}})
	}
	return f.set(spec, Setting{Texts: strings.Split(strings.TrimSuffix(value, "x"), "x")})
}

// alternatives returns the values among which a setting varies a field, if it does.
func (f Field) alternatives(setting Setting) (texts []string, err error) {
	if texts = setting.Texts; setting.Typed && len(texts) == 1 && !f.List && f.setItem(reflect.New(f.Item).Elem(), f.ungrouped(texts[0])) != nil {
		texts, err = f.splitNumbers(texts[0])
	}
	if f.List && slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, "x") }) || !f.List && len(texts) > 1 {
		return texts, err
	}
	return nil, err
}

// vary sets a field that may be given several values, and returns them if it was.
func (f Field) vary(spec reflect.Value, setting Setting) (v Variation, _ error) {
	texts, err := f.alternatives(setting)
	switch {
	case err != nil:
		return v, err
	case texts == nil:
		return v, f.set(spec, setting)
	case len(texts) > MaxListLength:
		return v, fmt.Errorf("takes at most %d values", MaxListLength)
	}
	v = Variation{Name: f.Name, Label: f.Label, methods: f.methods}
	for _, text := range texts {
		if err := f.setOne(spec, text); err != nil {
			return v, err
		}
		value := strings.Join(f.texts(spec), "x")
		if f.List && !strings.Contains(value, "x") {
			value += "x"
		}
		if slices.Contains(v.Values, value) {
			return v, fmt.Errorf("lists %s twice", text)
		}
		v.Values = append(v.Values, value)
	}
	if err := f.setOne(spec, v.Values[0]); err != nil || len(v.Values) == 1 {
		return Variation{}, err
	}
	return v, nil
}

// ownVariation reads the setting of a user's method. Whether the method has it is for a plan to say.
func ownVariation(setting Setting) (Variation, error) {
	name, key, _ := method.SplitKey(setting.Name)
	v := Variation{Name: setting.Name, Label: name + "'s " + key, methods: []string{name}}
	texts := setting.Texts
	if setting.Typed && len(texts) == 1 {
		texts = strings.Split(texts[0], ",")
	}
	for _, text := range lists.Map(texts, strings.TrimSpace) {
		if text == "" || len(text) > maxTextLength || strings.ContainsFunc(text, func(r rune) bool { return r == ',' || unicode.IsControl(r) }) {
			return v, fmt.Errorf("%.60q is not a value of up to %d characters, on one line and without a comma", text, maxTextLength)
		} else if slices.Contains(v.Values, text) {
			return v, fmt.Errorf("lists %s twice", text)
		}
		v.Values = append(v.Values, text)
	}
	if len(v.Values) == 0 || len(v.Values) > MaxListLength {
		return v, errors.New("needs from 1 to 1000 values")
	}
	return v, nil
}

// withVariations writes the lists into a spec's JSON, in the places of their fields or else at its end.
func withVariations(encoded []byte, varied []Variation) []byte {
	var parts [][]byte
	add := func(name string, value []byte) { parts = append(parts, fmt.Appendf(nil, "%q:%s", name, value)) }
	left := slices.Clone(varied)
	for name, value := range members(encoded) {
		if at := slices.IndexFunc(left, func(v Variation) bool { return v.Name == name }); at >= 0 {
			value, left = left[at].encode(), slices.Delete(left, at, at+1)
		}
		add(name, value)
	}
	for _, v := range left {
		add(v.Name, v.encode())
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(parts, []byte(",")))
}

func (v Variation) encode() json.RawMessage {
	encoded, _ := json.Marshal(lists.Map(v.Values, func(text string) json.RawMessage {
		if _, err := strconv.ParseFloat(text, 64); (err == nil || text == "true" || text == "false") && json.Valid([]byte(text)) {
			return json.RawMessage(text)
		}
		quoted, _ := json.Marshal(text)
		return quoted
	}))
	return encoded
}

func variedOf(spec reflect.Value) *[]Variation {
	varied, _ := reflect.TypeAssert[*[]Variation](spec.FieldByName("Varied").Addr())
	return varied
}
