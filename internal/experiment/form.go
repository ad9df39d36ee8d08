package experiment

import (
	"net/url"
	"slices"
	"strings"

	"credence/internal/refusal"
)

// FromForm returns the spec that a submitted form describes.
func (k *Kind) FromForm(form url.Values) (Spec, error) {
	var settings []Setting
	for _, field := range k.Fields {
		texts, sent := form[field.Name]
		switch {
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
	return form
}
