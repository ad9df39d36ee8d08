package server

import (
	"context"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"credence/internal/experiment"
	"credence/internal/lists"
	"credence/internal/pipelines"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/runs"
	"credence/web/templates"
)

// formPages serves the form of each kind of experiment.
type formPages struct {
	shelfPages
	runs *runs.Service
}

func (p formPages) route(e *echo.Echo) {
	e.GET("/new", func(c echo.Context) error { return render(c, templates.Kinds(p.site(c), pipelines.Offered()), nil) })
	e.GET("/new/:kind", with(p.formOf, p.newForm))
	e.POST("/new/:kind", with(p.postedForm, p.submitForm))
	e.POST("/new/:kind/count", with(p.postedForm, p.countTrials))
	e.POST("/new/:kind/refill", with(p.postedForm, p.refillForm))
	e.GET("/new/:kind/files/:field", with(p.formOf, p.fileField))
	e.POST("/new/:kind/files/:field", with(p.formOf, p.fileField))
}

// formOf returns the empty form of the kind that the URL names.
func (p formPages) formOf(c echo.Context) (templates.Form, error) {
	return p.formNamed(c.Request().Context(), c.Param("kind"))
}

func (p formPages) formNamed(ctx context.Context, name string) (templates.Form, error) {
	kind, ok := pipelines.Find(name)
	if !ok {
		return templates.Form{}, refusal.ErrNotFound
	}
	form := templates.Form{Kind: kind, Values: url.Values{}, Library: map[string][]string{}, Fields: kind.FieldsWith(p.runs.Methods())}
	for _, field := range kind.Fields {
		if field.Shelf == "" || form.Library[field.Shelf] != nil {
			continue
		}
		items, err := p.library.Items(ctx, field.Shelf)
		if err != nil {
			return form, err
		}
		form.Library[field.Shelf] = lists.Map(items, func(item record.Item) string { return item.Name })
	}
	return form, nil
}

func (p formPages) newForm(c echo.Context, form templates.Form) error {
	spec, err := p.startingSpec(c, form.Kind)
	if err != nil {
		return err
	}
	if spec.Kind() != form.Kind {
		return refusal.ErrNotFound
	}
	form.Values = experiment.FormOf(spec)
	// A link may bring a stored file along, but never a path, which the form
	// would read at once to count its trials.
	for _, field := range form.Kind.Fields {
		if stored := lists.Where(c.QueryParams()[field.Name], isStored); field.TakesFiles() && len(stored) > 0 {
			form.Values[field.Name] = stored
		}
	}
	return render(c, templates.SpecForm(p.site(c), form), nil)
}

func isStored(text string) bool {
	var input experiment.Input
	return strings.HasPrefix(text, record.LatestOf("")) || (input.UnmarshalText([]byte(text)) == nil && input.SHA256 != "")
}

func (p formPages) startingSpec(c echo.Context, kind *experiment.Kind) (experiment.Spec, error) {
	if preset := c.QueryParam("preset"); preset != "" {
		return presetSpec(preset)
	}
	if original := c.QueryParam("clone"); original != "" {
		return p.runs.Clone(c.Request().Context(), original)
	}
	return kind.Blank(), nil
}

func (p formPages) postedForm(c echo.Context) (templates.Form, error) {
	form, err := p.formOf(c)
	if err != nil {
		return form, err
	}
	c.Request().Body = http.MaxBytesReader(c.Response(), c.Request().Body, experiment.MaxSpecBytes)
	form.Values, err = postedValues(c)
	return form, err
}

// refillForm draws a form as it was left, for a reader who has gone back to it.
func (p formPages) refillForm(c echo.Context, form templates.Form) error {
	return render(c, templates.SpecForm(p.site(c), form), nil)
}

// useSpec passes a form's spec to use. Faults that either finds in the spec are
// the form's problems, and no error.
func useSpec[T any](ctx context.Context, form *templates.Form, use func(context.Context, experiment.Spec) (T, error)) (made T, _ error) {
	spec, err := form.Kind.FromForm(form.Values)
	if err == nil {
		made, err = use(ctx, spec)
	}
	if refusal.CodeOf(err) == refusal.Invalid && !refusal.IsDiskFull(err) {
		form.Problems, err = refusal.All(err), nil
	}
	return made, err
}

func (p formPages) submitForm(c echo.Context, form templates.Form) error {
	return p.submit(c, form, nil)
}

// submit starts a form's run, and leads to its page with a query.
func (p formPages) submit(c echo.Context, form templates.Form, query url.Values) error {
	run, err := useSpec(c.Request().Context(), &form, func(ctx context.Context, spec experiment.Spec) (record.Run, error) {
		experiment.NameAfterData(spec)
		return p.runs.Submit(ctx, spec)
	})
	if form.Problems != nil {
		return renderAs(c, http.StatusUnprocessableEntity, templates.SpecForm(p.site(c), form))
	}
	return p.redirect(c, templates.Place{Path: templates.RunPath(run.PublicID), Query: query}.URL(), err)
}

func (p formPages) countTrials(c echo.Context, form templates.Form) error {
	plan, err := useSpec(c.Request().Context(), &form, p.runs.Plan)
	return render(c, templates.TrialCount(len(plan.Trials), form.Problems), err)
}

// fileField returns a file field that holds the posted file, or else is empty.
// For a list of files it returns the items to add.
func (p formPages) fileField(c echo.Context, form templates.Form) (err error) {
	at := slices.IndexFunc(form.Kind.Fields, func(f experiment.Field) bool { return f.Name == c.Param("field") && f.TakesFiles() })
	if at < 0 {
		return refusal.ErrNotFound
	}
	field := form.Kind.Fields[at]
	var uploads []experiment.Input
	if c.Request().Method == http.MethodPost || field.List {
		if uploads, err = p.receiveFiles(c, field.Name); err != nil {
			return err
		}
		form.Values.Set(field.Name, uploads[0].String())
	}
	if field.List {
		return render(c, templates.FileItems(field, uploads), nil)
	}
	c.Response().Header().Set("HX-Trigger-After-Settle", `{"uploaded": {"target": "body"}}`)
	return render(c, templates.FileField(form, field), nil)
}

// receiveFiles streams at least one file into the library.
func (p formPages) receiveFiles(c echo.Context, field string) (uploads []experiment.Input, err error) {
	err = eachFile(c, func(file *multipart.Part, _ url.Values) error {
		if len(uploads) == experiment.MaxListLength {
			return refusal.Field(field, "takes at most %d files", experiment.MaxListLength)
		}
		// FileName drops the folders, which tell sensors' logs apart. The name is only ever shown.
		_, disposition, _ := mime.ParseMediaType(file.Header.Get(echo.HeaderContentDisposition))
		upload, err := p.library.Upload(c.Request().Context(), disposition["filename"], file)
		uploads = append(uploads, upload)
		return err
	})
	return uploads, err
}

func presetSpec(id string) (experiment.Spec, error) {
	for _, preset := range pipelines.Presets {
		if preset.ID == id {
			return preset.Spec()
		}
	}
	return nil, refusal.ErrNotFound
}
