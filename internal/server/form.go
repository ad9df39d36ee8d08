package server

import (
	"errors"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"

	"github.com/labstack/echo/v4"

	"credence/internal/jobs"
	"credence/internal/pipelines"
	"credence/internal/pipelines/experiment"
	"credence/web/templates"
)

// formOf returns the empty form of the kind that the URL names.
func (s *server) formOf(c echo.Context) (templates.Form, error) {
	kind, ok := pipelines.Find(c.Param("kind"))
	if !ok {
		return templates.Form{}, echo.ErrNotFound
	}
	form := templates.Form{Kind: kind, Values: url.Values{}, Library: map[string][]experiment.Input{}}
	for _, field := range kind.Fields {
		if field.Shelf == "" || form.Library[field.Shelf] != nil {
			continue
		}
		items, err := s.DB.Items(c.Request().Context(), field.Shelf)
		if err != nil {
			return form, err
		}
		for _, item := range items {
			form.Library[field.Shelf] = append(form.Library[field.Shelf], jobs.InputOf(item))
		}
	}
	return form, nil
}

func (s *server) newForm(c echo.Context) error {
	form, err := s.formOf(c)
	if err != nil {
		return err
	}
	spec, err := s.startingSpec(c, form.Kind)
	if err != nil {
		return err
	}
	if spec.Kind() != form.Kind {
		return echo.ErrNotFound
	}
	form.Values = experiment.FormOf(spec)
	// A link may bring a stored file along, but never a path, which the form
	// would read at once to count its trials.
	for _, field := range form.Kind.Fields {
		var input experiment.Input
		if field.Widget == experiment.File && input.UnmarshalText([]byte(c.QueryParam(field.Name))) == nil && input.SHA256 != "" {
			form.Values.Set(field.Name, input.String())
		}
	}
	return render(c, http.StatusOK, templates.SpecForm(s.site(c), form))
}

func (s *server) startingSpec(c echo.Context, kind *experiment.Kind) (experiment.Spec, error) {
	if preset := c.QueryParam("preset"); preset != "" {
		return presetSpec(preset)
	}
	if original := c.QueryParam("clone"); original != "" {
		run, err := s.DB.Experiment(c.Request().Context(), original)
		if err != nil {
			return nil, err
		}
		return pipelines.Restore(run.Spec)
	}
	return kind.Defaults(), nil
}

// usePostedSpec passes the posted spec to use. Faults that either finds in the
// spec come back in the form, not as an error.
func (s *server) usePostedSpec(c echo.Context, use func(experiment.Spec) error) (templates.Form, error) {
	form, err := s.formOf(c)
	if err != nil {
		return form, err
	}
	c.Request().Body = http.MaxBytesReader(c.Response(), c.Request().Body, experiment.MaxSpecBytes)
	if form.Values, err = c.FormParams(); err != nil {
		return form, echo.NewHTTPError(http.StatusBadRequest, "The form could not be read: "+err.Error())
	}
	spec, err := form.Kind.FromForm(form.Values)
	if err == nil {
		err = use(spec)
	}
	if errors.As(err, &form.Problems) {
		return form, nil
	}
	return form, err
}

func (s *server) submitForm(c echo.Context) error {
	var id string
	form, err := s.usePostedSpec(c, func(spec experiment.Spec) (err error) {
		id, err = s.Runner.Submit(c.Request().Context(), spec)
		return err
	})
	switch {
	case err != nil:
		return err
	case form.Problems != nil:
		return render(c, http.StatusUnprocessableEntity, templates.SpecForm(s.site(c), form))
	}
	return s.redirect(c, templates.RunPath(id))
}

func (s *server) countTrials(c echo.Context) error {
	var trials int
	form, err := s.usePostedSpec(c, func(spec experiment.Spec) error {
		plan, err := s.Runner.Plan(c.Request().Context(), spec)
		trials = len(plan.Trials)
		return err
	})
	if err != nil {
		return err
	}
	return render(c, http.StatusOK, templates.TrialCount(trials, form.Problems))
}

// fileField returns a file field that holds the posted file, or else is empty.
func (s *server) fileField(c echo.Context) error {
	form, err := s.formOf(c)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(form.Kind.Fields, func(f experiment.Field) bool { return f.Name == c.Param("field") && f.Widget == experiment.File })
	if at < 0 {
		return echo.ErrNotFound
	}
	if c.Request().Method == http.MethodPost {
		upload, err := s.receiveFile(c)
		if err != nil {
			return err
		}
		form.Values.Set(c.Param("field"), upload.String())
	}
	c.Response().Header().Set("HX-Trigger-After-Settle", `{"uploaded": {"target": "body"}}`)
	return render(c, http.StatusOK, templates.FileField(form, form.Kind.Fields[at]))
}

// receiveFile streams the first part of a multipart form into the store.
func (s *server) receiveFile(c echo.Context) (experiment.Input, error) {
	part, err := firstFilePart(c)
	if err != nil {
		return experiment.Input{}, err
	}
	return s.Runner.Upload(part.FileName(), part)
}

func firstFilePart(c echo.Context) (*multipart.Part, error) {
	errNoFile := echo.NewHTTPError(http.StatusBadRequest, "No file arrived.")
	parts, err := c.Request().MultipartReader()
	if err != nil {
		return nil, errNoFile
	}
	part, err := parts.NextPart()
	if err != nil || part.FileName() == "" {
		return nil, errNoFile
	}
	return part, nil
}
