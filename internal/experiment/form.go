package experiment

import (
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"credence/internal/method"
	"credence/internal/refusal"
)

// FromForm returns the spec that a submitted form describes.
func (k *Kind) FromForm(form url.Values) (Spec, error) {
	var settings []Setting
	for _, field := range k.Fields {
		texts, sent := form[field.Name]
		switch {
		case field.Widget == SomeOf && !field.List && !sent:
			continue
		case field.Widget == SomeOf, field.Widget == Files: // a browser leaves out unticked boxes, and an empty list
		case field.Widget == Switch && !sent:
			texts = []string{"false"}
		case !sent:
			continue
		case field.Widget == File: // an upload, then a typed path, which wins
			texts = append([]string{""}, slices.DeleteFunc(slices.Clone(texts), func(t string) bool { return t == "" })...)
			texts = texts[len(texts)-1:]
		case field.List && field.Min == "": // names, which may hold spaces
			texts = strings.FieldsFunc(strings.TrimSpace(texts[0]), func(r rune) bool { return r == ',' })
		case field.List:
			var err error
			if texts, err = field.splitNumbers(texts[0]); err != nil {
				return nil, k.labelled(refusal.Field(field.Name, "%w", err))
			}
		}
		settings = append(settings, Setting{Name: field.Name, Texts: texts, Typed: true})
	}
	for _, key := range slices.Sorted(maps.Keys(form)) {
		if _, _, isOwn := method.SplitKey(key); isOwn && strings.TrimSpace(form.Get(key)) != "" {
			settings = append(settings, Setting{Name: key, Texts: form[key], Typed: true})
		}
	}
	return k.New(settings)
}

// Blank returns the spec that a new form starts from.
func (k *Kind) Blank() Spec {
	spec := k.Defaults()
	for _, field := range k.Fields {
		if field.optIn {
			spec.value().FieldByIndex(field.index).SetBool(false)
		}
	}
	return spec
}

// FormOf returns the form that FromForm turns into spec.
func FormOf(spec Spec) url.Values {
	form := url.Values{}
	for _, field := range spec.Kind().Fields {
		form[field.Name] = field.texts(spec.value())
		if field.List && field.Widget == TextBox {
			form.Set(field.Name, strings.Join(form[field.Name], ", "))
		}
	}
	for _, v := range *variedOf(spec.value()) {
		if form[v.Name] = v.Values; spec.Kind().Field(v.Name).Widget == TextBox {
			form.Set(v.Name, strings.Join(v.Values, ", "))
		}
	}
	return form
}

var (
	// thousands is a whole number with its digits in groups, by any country's custom.
	thousands = regexp.MustCompile(`^[1-9]\d{0,2}([.,'’\p{Zs}]\d{3})+$`)
	nonDigit  = regexp.MustCompile(`\D`)
	// "15 s" is one item.
	spaceBeforeUnit = regexp.MustCompile(`(\d) +(ms|s|m|h)\b`)

	// Each of these may be one value or several: "10 500", "1,5" and "1m 30s".
	groupsOrList   = regexp.MustCompile(`(?:^|[^\d.])([1-9]\d{0,2}(?:[, ]\d{3})+)\b`)
	fractionOrList = regexp.MustCompile(`(?:^|[\s;])(\d+,\d+[a-z]*)(?:$|[\s;]|,\s)`)
	unitsOrList    = regexp.MustCompile(`([\d.]+h +[\d.]+[ms]|[\d.]+m +[\d.]+s)\b`)
)

func (f Field) takesWholeNumbers() bool {
	return f.Item.Kind() == reflect.Int || f.Item.Kind() == reflect.Uint64
}

// ungrouped reads "1.000" as a thousand where it cannot be a fraction.
func (f Field) ungrouped(text string) string {
	if f.takesWholeNumbers() && thousands.MatchString(strings.TrimSpace(text)) {
		return nonDigit.ReplaceAllString(text, "")
	}
	return text
}

// splitNumbers returns the items of a typed list, unless it reads in two ways.
func (f Field) splitNumbers(line string) ([]string, error) {
	line = spaceBeforeUnit.ReplaceAllString(line, "$1$2")
	ask := func(typed, single string) error {
		return fmt.Errorf("“%s” could be one number or two: write %s, or put a comma and a space between values", typed, single)
	}
	for _, match := range groupsOrList.FindAllStringSubmatch(line, -1) {
		single := nonDigit.ReplaceAllString(match[1], "")
		// Nobody writes the 0 of a list as 000.
		if f.setItem(reflect.New(f.Item).Elem(), single) == nil || strings.Contains(match[1], ",0") || strings.Contains(match[1], " 0") {
			return nil, ask(match[1], single)
		}
	}
	if match := fractionOrList.FindStringSubmatch(line); match != nil && !f.takesWholeNumbers() {
		return nil, ask(match[1], strings.Replace(match[1], ",", ".", 1))
	}
	if match := unitsOrList.FindString(line); match != "" {
		return nil, ask(match, strings.ReplaceAll(match, " ", ""))
	}
	return strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(",; \t", r) }), nil
}
