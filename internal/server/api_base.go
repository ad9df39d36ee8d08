package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"
	"github.com/labstack/echo/v4"

	"credence/internal/refusal"
	"credence/internal/tabular"
)

const (
	apiPrefix    = "/api/v1/"
	schemaPrefix = "#/components/schemas/"
)

func isAPI(c echo.Context) bool { return strings.HasPrefix(c.Request().URL.Path, "/api/") }

// call describes an operation of the API.
type call struct {
	// Route is a method and a path below apiPrefix: "GET experiments/{id}".
	Route string
	// ID names the operation in generated clients: "get-experiment".
	ID            string
	Summary, Help string
	// Status is that of success, 200 unless given.
	Status int
	// Takes describes a body that is read from Raw, and Gives a download.
	Takes, Gives content
	// Use stands before the handler, as it would before a page's.
	Use echo.MiddlewareFunc
}

// content holds a body's schemas by media type.
type content = map[string]*huma.MediaType

// files describes a body that is a file of one of the media types.
func files(mediaTypes ...string) content {
	described := content{}
	for _, mediaType := range mediaTypes {
		described[mediaType] = &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}
	}
	return described
}

// jsonOf describes a body that is a T in JSON.
func jsonOf[T any](api huma.API) content {
	return content{echo.MIMEApplicationJSON: {Schema: api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")}}
}

// register adds an ordinary huma handler to the API, as in people.go. Its
// errors are answered like those of a page.
//
// In has fields tagged path or query, and a field Body if the request is JSON. For
// a body that is streamed, or a query whose keys are not fixed, it embeds Raw.
//
// Out is a reply[T] from replyWith, a huma.StreamResponse from streamed, or
// struct{}, which is answered with 204.
func register[In, Out any](api huma.API, op call, handle func(context.Context, *In) (*Out, error)) {
	method, route, _ := strings.Cut(op.Route, " ")
	tag, _, _ := strings.Cut(route, "/")
	described := huma.Operation{
		Method: method, Path: apiPrefix + route, OperationID: op.ID, Summary: op.Summary, Description: op.Help,
		Tags: []string{strings.TrimSuffix(tag, path.Ext(tag))}, DefaultStatus: op.Status,
		Responses: map[string]*huma.Response{"default": {Description: "What went wrong", Content: jsonOf[fault](api)}},
	}
	if op.Gives != nil {
		described.Responses[strconv.Itoa(cmp.Or(op.Status, http.StatusOK))] = &huma.Response{Content: op.Gives}
	}
	if _, typed := reflect.TypeFor[In]().FieldByName("Body"); typed {
		described.Middlewares = append(described.Middlewares, readAsJSON)
	}
	if op.Use != nil {
		described.Middlewares = append(described.Middlewares, forHuma(op.Use))
	}
	if op.Takes != nil {
		described.RequestBody = &huma.RequestBody{Required: true}
	}
	huma.Register(api, described, handle)
	// Only now, since huma reads into memory any body that it was told of.
	if op.Takes != nil {
		described.RequestBody.Content = op.Takes
	}
}

// Raw gives an input its request. It is exported, as huma passes over embedded types that are not.
type Raw struct{ request *http.Request }

// Resolve implements huma.Resolver.
func (r *Raw) Resolve(ctx huma.Context) []error {
	r.request = humaecho.UnwrapV4(ctx).Request()
	return nil
}

// RowRange asks for part of a list. It is exported because huma reads no other
// embedded struct.
type RowRange struct {
	Offset int `query:"offset" minimum:"0"`
	Limit  int `query:"limit" minimum:"1" maximum:"1000" default:"50"`
}

// reply is an answer in JSON. T is a named type, or a slice of one.
type reply[T any] struct{ Body T }

func replyWith[T any](body T, err error) (*reply[T], error) { return &reply[T]{body}, err }

// streamed answers a call with a download.
func streamed(file download, err error) (*huma.StreamResponse, error) {
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		c := humaecho.UnwrapV4(ctx)
		if err := file.send(c); err != nil {
			c.Error(err)
		}
	}}, err
}

func forHuma(middleware echo.MiddlewareFunc) func(huma.Context, func(huma.Context)) {
	return func(ctx huma.Context, next func(huma.Context)) {
		c := humaecho.UnwrapV4(ctx)
		err := middleware(func(echo.Context) error {
			next(ctx)
			return nil
		})(c)
		if err != nil {
			c.Error(err)
		}
	}
}

// readAsJSON overrides the media type, as curl -d calls every body a form.
func readAsJSON(ctx huma.Context, next func(huma.Context)) {
	humaecho.UnwrapV4(ctx).Request().Header.Set(echo.HeaderContentType, echo.MIMEApplicationJSON)
	next(ctx)
}

// newAPI returns an API that serves the document of whatever is added to it.
func newAPI(e *echo.Echo, base string) huma.API {
	api := humaecho.NewV4(e, huma.Config{
		Formats: huma.DefaultFormats, DefaultFormat: echo.MIMEApplicationJSON,
		OpenAPI: &huma.OpenAPI{
			OpenAPI:  "3.1.0",
			Info:     &huma.Info{Title: "Credence", Version: "1"},
			Servers:  []*huma.Server{{URL: cmp.Or(strings.TrimSuffix(base, "/"), "/")}},
			Security: []map[string][]string{{"token": {}}},
			Components: &huma.Components{
				Schemas:         huma.NewMapRegistry(schemaPrefix, schemaName),
				SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}},
			},
		},
	})
	api.OpenAPI().Components.Schemas.RegisterTypeAlias(reflect.TypeFor[tabular.Cell](), reflect.TypeFor[cellSchema]())
	register(api, call{Route: "GET openapi.json", ID: "get-openapi", Summary: "Get this document", Gives: files(echo.MIMEApplicationJSON)},
		func(context.Context, *struct{}) (*reply[any], error) { return replyWith[any](api.OpenAPI(), nil) })
	return api
}

// published keeps the names that generated clients know, whatever a type or its package is called.
var published = strings.NewReplacer(
	"Api", "", "RecordBin", "Bin", "Fault", "Error", "Problem", "ExperimentProblem", "Testbedfile", "Testbed", "Monitor", "Workbench")

// schemaName calls apiRun "Run", and watch.Rule "WatchRule".
func schemaName(t reflect.Type, hint string) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	name := huma.DefaultSchemaNamer(t, hint)
	if from := path.Base(t.PkgPath()); t.Name() != "" && !slices.Contains([]string{"server", "view", "person"}, from) {
		name = strings.ToUpper(from[:1]) + from[1:] + name
	}
	return published.Replace(name)
}

// huma takes the shape of its errors from a variable. It calls this with the faults
// that it finds in a request, and with what a handler returns.
func init() {
	huma.NewErrorWithContext = func(ctx huma.Context, status int, message string, causes ...error) huma.StatusError {
		if status == http.StatusInternalServerError {
			return faultOf(humaecho.UnwrapV4(ctx), errors.Join(causes...))
		}
		var fields []error
		for _, cause := range causes {
			if detail, ok := errors.AsType[*huma.ErrorDetail](cause); ok {
				_, field, _ := strings.Cut(detail.Location, ".")
				fields = append(fields, refusal.Field(cmp.Or(field, detail.Location), "%s", detail.Message))
			}
		}
		told := explain(cmp.Or(refusal.Join(fields...), refusal.Malformed.Errorf("%s", message)))
		told.status = status
		return told
	}
}
