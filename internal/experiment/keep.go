package experiment

import (
	"cmp"
	"context"
	"net/url"
	"reflect"

	"credence/internal/refusal"
)

// Keepsake is what a run gives to the library: a file for a shelf or, where that
// is long work, the spec of a run that makes it.
type Keepsake struct {
	// Note says where it came from.
	Shelf, Note string
	// Watch holds a graph's watch settings in JSON, if it has any.
	Content, Watch []byte
	// Making is of a kind with a Shelf.
	Making Spec
}

func (s *typedSpec[S, T, R, D]) Keep(ctx context.Context, results Results, query url.Values, id string) (Keepsake, error) {
	view, err := ViewOf[S, T, R, D](ctx, s, results)
	if err != nil || len(view.Rows) == 0 || s.of.Keep[id] == nil {
		return Keepsake{}, cmp.Or(err, refusal.ErrNotFound)
	}
	view.Query = query
	keepsake, err := s.of.Keep[id](view)
	return keepsake, s.Kind().labelled(err)
}

// SpecOf returns a spec of a kind from that kind's own struct.
func SpecOf[S embedsCommon](kind *Kind, settings S) Spec {
	spec := kind.Defaults()
	spec.value().Set(reflect.ValueOf(settings))
	spec.value().FieldByName("Kind").SetString(kind.Name)
	return spec
}

// SettingsOf is the reverse of SpecOf. The spec must be of S's kind.
func SettingsOf[S embedsCommon](spec Spec) S { return spec.value().Interface().(S) }
