package experiment

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"credence/internal/lists"
	"credence/internal/method"
	"credence/internal/refusal"
)

// VersionColumn holds the version of a user's method.
const VersionColumn = "method_version"

// Own is the part of a trial that says which of the user's methods it runs. It is empty for a built-in one.
type Own struct {
	Version string `json:"method_version,omitempty" label:"Own method's version"`
	// Needs is the method's String, by which the trial finds a worker.
	Needs string `json:"needs,omitempty"`
}

// OwnOf returns what a trial says of the named method.
func (e Env) OwnOf(role method.Role, name string) Own {
	if m, found := e.Methods.Find(role, name); found {
		return Own{m.Version, m.String()}
	}
	return Own{}
}

// NeedsOf returns the Needs of a planned task.
func NeedsOf(task []byte) string {
	var own Own
	if bytes.Contains(task, []byte(`"needs"`)) {
		_ = json.Unmarshal(task, &own) // Any worker can fail a task that cannot be read.
	}
	return own.Needs
}

// Call returns a trial's method with the values of its settings, but without a seed.
func (e Env) Call(spec Common, own Own, variant string) (method.Call, error) {
	at := slices.IndexFunc(e.Methods, func(m method.Method) bool { return m.String() == own.Needs })
	if at < 0 {
		return method.Call{}, fmt.Errorf("its worker lacks %s", own.Needs)
	}
	call := method.Call{Method: e.Methods[at]}
	for _, v := range spec.Varied {
		if v.appliesTo(call.Name) {
			value, _ := v.ValueIn(call.Name, variant)
			call.Values = append(call.Values, method.Setting{Name: v.Key(), Value: cmp.Or(value, v.Values[0])})
		}
	}
	return call, nil
}

// checkMethods refuses the methods and settings that nobody has, and spells the others as their files do. It writes their defaults
// into the spec, which then means the same beside another file. It returns a note on each, and on each list that no method reads.
func checkMethods(spec Spec, known method.Set) (notes []string, _ error) {
	var used method.Set
	var chosen []string
	for _, field := range spec.Kind().Fields {
		if field.Role == "" {
			continue
		}
		list := spec.value().FieldByIndex(field.index)
		for i, name := range field.texts(spec.value()) {
			chosen = append(chosen, name)
			if m, found := known.Find(field.Role, name); found {
				list.Index(i).SetString(m.Name)
				used = append(used, m)
			} else if !slices.Contains(field.Choices.Values(), name) {
				offered := strings.Join(slices.Concat(field.Choices, known.Options(field.Role)).Values(), ", ")
				if len(known) == 0 {
					offered += "; one of your own needs --methods"
				}
				return nil, refusal.Field(field.Name, "%.60q is not one of %s", name, offered)
			}
		}
	}
	for _, v := range *variedOf(spec.value()) {
		if err := v.checkOwn(slices.Concat(used, known)); err != nil {
			return nil, refusal.Field(v.Name, "%w", err)
		}
		if len(v.Values) > 1 && v.methods != nil && chosen != nil && !slices.ContainsFunc(chosen, v.appliesTo) {
			notes = append(notes, fmt.Sprintf("No chosen method reads “%s”, so its list of values is unused.", v.Label))
		}
	}
	for _, m := range used {
		notes = append(notes, describe(m, *variedOf(spec.value())))
		writeDefaults(spec, m)
	}
	return notes, nil
}

func writeDefaults(spec Spec, m method.Method) {
	for _, s := range m.Settings {
		name := strings.ToLower(m.Name) + "." + s.Name
		if !slices.ContainsFunc(*variedOf(spec.value()), func(v Variation) bool { return v.Name == name }) && s.Value == strings.TrimSpace(s.Value) {
			_ = spec.Kind().apply(spec.value(), Setting{Name: name, Texts: []string{s.Value}}) // One that no spec can hold is in the note.
		}
	}
}

func (v Variation) checkOwn(known method.Set) error {
	name, key, isOwn := method.SplitKey(v.Name)
	at := slices.IndexFunc(known, func(m method.Method) bool { return strings.EqualFold(m.Name, name) })
	if !isOwn {
		return nil
	} else if at < 0 {
		return fmt.Errorf("there is no method of your own called %s", name)
	}
	settings := known[at].Settings
	if at = slices.IndexFunc(settings, func(s method.Setting) bool { return s.Name == key }); at < 0 {
		names := lists.Map(settings, func(s method.Setting) string { return s.Name })
		return fmt.Errorf("%s has no such setting; it has %s", name, cmp.Or(strings.Join(names, ", "), "none"))
	}
	return cmp.Or(lists.Map(v.Values, settings[at].Check)...)
}

func describe(m method.Method, varied []Variation) string {
	with := lists.Map(m.Settings, func(s method.Setting) string {
		if at := slices.IndexFunc(varied, func(v Variation) bool { return v.appliesTo(m.Name) && v.Key() == s.Name }); at >= 0 {
			s.Value = strings.Join(varied[at].Values, " or ")
		}
		return ", " + s.Name + "=" + s.Value
	})
	return fmt.Sprintf("The %s %s is a program of the user's (version %s%s). Its times include its start-up.", m.Role, m.Name, m.Version, strings.Join(with, ""))
}

// FieldsWith returns the kind's fields as a form offers them: with the users' methods among the choices, and then their settings.
func (k *Kind) FieldsWith(known method.Set) []Field {
	fields := slices.Clone(k.Fields)
	for i, field := range k.Fields {
		for _, option := range known.Options(field.Role) {
			m, _ := known.Find(field.Role, option.Value)
			fields[i].Choices = append(slices.Clip(fields[i].Choices), option)
			for _, s := range m.Settings {
				fields = append(fields, Field{
					Name: strings.ToLower(m.Name) + "." + s.Name, Label: m.Name + "'s " + s.Name, Item: reflect.TypeFor[string](),
					Group: "More settings, of your own methods", Help: "One value, or several with commas. Empty means " + s.Value + ".",
				})
			}
		}
	}
	return fields
}
