package server

import (
	"context"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"credence/internal/duration"
	"credence/internal/experiment"
	"credence/internal/lists"
	"credence/internal/pipelines"
	"credence/internal/tabular"
)

// apiSpec is a spec of any kind.
type apiSpec struct{ experiment.Spec }

// Schema implements huma.SchemaProvider, with a schema for each kind.
func (apiSpec) Schema(registry huma.Registry) *huma.Schema {
	anyKind := &huma.Schema{Discriminator: &huma.Discriminator{PropertyName: "kind", Mapping: map[string]string{}}}
	for _, kind := range pipelines.Kinds {
		name := "Spec-" + kind.Name
		registry.Map()[name] = kindSchema(kind)
		anyKind.OneOf = append(anyKind.OneOf, &huma.Schema{Ref: schemaPrefix + name})
		anyKind.Discriminator.Mapping[kind.Name] = schemaPrefix + name
	}
	registry.Map()["Spec"] = anyKind
	return &huma.Schema{Ref: schemaPrefix + "Spec"}
}

func kindSchema(kind *experiment.Kind) *huma.Schema {
	var defaults map[string]json.RawMessage
	encoded, err := kind.Defaults().MarshalJSON()
	if err == nil {
		err = json.Unmarshal(encoded, &defaults)
	}
	if err != nil {
		panic(err)
	}
	schema := &huma.Schema{
		Type: huma.TypeObject, Title: kind.Title, Description: kind.About, Required: []string{"kind"}, AdditionalProperties: false,
		Properties: map[string]*huma.Schema{"kind": {Type: huma.TypeString, Enum: []any{kind.Name}}},
	}
	for _, field := range kind.Fields {
		property := itemSchema(field)
		if field.List {
			property = &huma.Schema{Type: huma.TypeArray, Items: property}
		}
		if field.Varies && !field.List {
			property = &huma.Schema{OneOf: []*huma.Schema{property, {Type: huma.TypeArray, Items: property}}}
		}
		if field.Role != "" {
			// Its values, and the settings METHOD.SETTING, depend on the workers.
			property.Items.Examples, property.Items.Enum, schema.AdditionalProperties = property.Items.Enum, nil, true
		}
		property.Title, property.Description = field.Label, strings.TrimSpace(field.Help+" "+property.Description)
		if value := defaults[field.Name]; string(value) != "null" {
			property.Default = value
		}
		schema.Properties[field.Name] = property
	}
	return schema
}

// itemSchema describes a field's value, or one item of its list.
func itemSchema(field experiment.Field) *huma.Schema {
	schema := &huma.Schema{Type: huma.TypeString}
	switch zero := reflect.Zero(field.Item); {
	case field.Widget == experiment.File:
		schema.Description = "An upload's input, library:NAME, or a path on the server."
	case field.Widget == experiment.Files:
		schema.Description = "An upload's input, library:NAME, or the path of a file or a folder of files on the server."
	case field.Item == reflect.TypeFor[duration.Duration]():
		schema.Description = fmt.Sprintf("A duration from %s to %s.", field.Min, field.Max)
	case field.Item.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
	case field.Widget == experiment.Switch:
		schema.Type = huma.TypeBoolean
	case zero.CanFloat():
		schema.Type, schema.Minimum, schema.Maximum = huma.TypeNumber, bound(field.Min), bound(field.Max)
	case zero.CanInt(), zero.CanUint():
		schema.Type, schema.Minimum, schema.Maximum = huma.TypeInteger, bound(field.Min), bound(field.Max)
	}
	for _, choice := range field.Choices.Values() {
		schema.Enum = append(schema.Enum, choice)
	}
	return schema
}

func bound(text string) *float64 {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return nil
	}
	return &value
}

type apiKind struct {
	Name     string           `json:"name"`
	Title    string           `json:"title"`
	About    string           `json:"about"`
	Version  int              `json:"version" doc:"Rises when a spec's meaning or results change"`
	Defaults apiSpec          `json:"defaults"`
	Columns  []tabular.Column `json:"columns" doc:"Those of trials.csv"`
}

type apiPreset struct {
	ID        string  `json:"id"`
	About     string  `json:"about"`
	NeedsData bool    `json:"needs_data" doc:"The spec runs only once it is given a data set"`
	Spec      apiSpec `json:"spec"`
}

func routeSpecAPI(api huma.API) {
	register(api, call{Route: "GET kinds", ID: "list-kinds", Summary: "List the kinds of experiment"}, listKinds)
	register(api, call{Route: "GET presets", ID: "list-presets", Summary: "List the example specs"}, listPresets)
}

func listKinds(context.Context, *struct{}) (*reply[[]apiKind], error) {
	return replyWith(lists.Map(pipelines.Kinds, func(k *experiment.Kind) apiKind {
		return apiKind{k.Name, k.Title, k.About, k.Version, apiSpec{k.Defaults()}, k.Columns}
	}), nil)
}

func listPresets(context.Context, *struct{}) (*reply[[]apiPreset], error) {
	var presets []apiPreset
	for _, preset := range pipelines.Presets {
		spec, err := preset.Spec()
		if err != nil {
			return nil, err
		}
		presets = append(presets, apiPreset{preset.ID, preset.About, preset.NeedsData, apiSpec{spec}})
	}
	return replyWith(presets, nil)
}
