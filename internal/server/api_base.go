package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"path"
	"reflect"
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
	// Takes describes a body that the handler reads by itself, and Gives an
	// answer that it writes by itself.
	Takes, Gives content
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
func jsonOf[T any](s *server) content {
	return content{echo.MIMEApplicationJSON: {Schema: s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")}}
}

// operation adds a call that answers with an Out, a named type or a slice of
// one, in JSON. In is a struct whose fields are tagged path or query, and whose
// field Body, if any, is the request's JSON; huma checks them before handle runs.
// Errors are answered like those of any other route.
func operation[In, Out any](s *server, op call, handle func(echo.Context, *In) (Out, error)) {
	op.Gives = jsonOf[Out](s)
	rawOperation(s, op, func(c echo.Context, in *In) error {
		out, err := handle(c, in)
		if err != nil {
			return err
		}
		return c.JSON(cmp.Or(op.Status, http.StatusOK), out)
	})
}

// rawOperation is operation for a handler that writes its own answer: a file, or
// c.NoContent.
func rawOperation[In any](s *server, op call, handle func(echo.Context, *In) error) {
	method, route, _ := strings.Cut(op.Route, " ")
	tag, _, _ := strings.Cut(route, "/")
	status := cmp.Or(op.Status, http.StatusOK)
	described := huma.Operation{
		Method: method, Path: apiPrefix + route, OperationID: op.ID, Summary: op.Summary, Description: op.Help,
		Tags: []string{strings.TrimSuffix(tag, path.Ext(tag))}, DefaultStatus: status,
		Responses: map[string]*huma.Response{
			strconv.Itoa(status): {Description: http.StatusText(status), Content: op.Gives},
			"default":            {Description: "What went wrong", Content: jsonOf[fault](s)},
		},
	}
	if _, typed := reflect.TypeFor[In]().FieldByName("Body"); typed {
		described.Middlewares = huma.Middlewares{readAsJSON}
	}
	if op.Takes != nil {
		described.RequestBody = &huma.RequestBody{Required: true}
	}
	huma.Register(s.api, described, func(_ context.Context, in *In) (*huma.StreamResponse, error) {
		return &huma.StreamResponse{Body: func(ctx huma.Context) {
			c := humaecho.UnwrapV4(ctx)
			if err := handle(c, in); err != nil {
				c.Error(err)
			}
		}}, nil
	})
	// Only now, since huma reads into memory any body that it was told of.
	if op.Takes != nil {
		described.RequestBody.Content = op.Takes
	}
}

// asOnPage lets a page's handler serve a call whose parameters In describes.
func asOnPage[In any](handle echo.HandlerFunc) func(echo.Context, *In) error {
	return func(c echo.Context, _ *In) error { return handle(c) }
}

// each converts items. Its result is never nil, which JSON would write as null.
func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// readAsJSON overrides the media type, as curl -d calls every body a form.
func readAsJSON(ctx huma.Context, next func(huma.Context)) {
	humaecho.UnwrapV4(ctx).Request().Header.Set(echo.HeaderContentType, echo.MIMEApplicationJSON)
	next(ctx)
}

// startAPI sets s.api, and serves the document of whatever is added to it.
func (s *server) startAPI(e *echo.Echo) {
	s.api = humaecho.NewV4(e, huma.Config{
		Formats: huma.DefaultFormats, DefaultFormat: echo.MIMEApplicationJSON,
		OpenAPI: &huma.OpenAPI{
			OpenAPI:  "3.1.0",
			Info:     &huma.Info{Title: "Credence", Version: "1"},
			Servers:  []*huma.Server{{URL: cmp.Or(strings.TrimSuffix(s.base, "/"), "/")}},
			Security: []map[string][]string{{"token": {}}},
			Components: &huma.Components{
				Schemas:         huma.NewMapRegistry(schemaPrefix, schemaName),
				SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}},
			},
		},
	})
	s.api.OpenAPI().Components.Schemas.RegisterTypeAlias(reflect.TypeFor[tabular.Cell](), reflect.TypeFor[cellSchema]())
	rawOperation(s, call{Route: "GET openapi.json", ID: "get-openapi", Summary: "Get this document", Gives: files(echo.MIMEApplicationJSON)},
		func(c echo.Context, _ *struct{}) error { return c.JSON(http.StatusOK, s.api.OpenAPI()) })
}

// schemaName calls apiRun "Run", and watch.Rule "WatchRule".
func schemaName(t reflect.Type, hint string) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	name := huma.DefaultSchemaNamer(t, hint)
	if from := path.Base(t.PkgPath()); t.Name() != "" && from != "server" {
		return strings.ToUpper(from[:1]) + from[1:] + name
	}
	return strings.TrimPrefix(name, "Api")
}

// huma takes the shape of its errors from a variable. It calls this with the faults
// that it finds in a request, and with what a handler returns.
func init() {
	huma.NewErrorWithContext = func(_ huma.Context, status int, message string, causes ...error) huma.StatusError {
		if status == http.StatusInternalServerError {
			return explain(errors.Join(causes...))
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
