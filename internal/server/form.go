package server

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"credence/internal/experiment"
	"credence/internal/library"
	"credence/internal/pipelines"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/report"
	"credence/internal/runs"
	"credence/web/templates"
)

// formPages serves the form of each kind of experiment.
type formPages struct {
	common
	runs    *runs.Service
	library *library.Service
}

func (p formPages) route(e *echo.Echo) {
	e.GET("/new", func(c echo.Context) error {
		// A kind with a shelf is started from another run's page.
		offered := report.Where(pipelines.Kinds, func(kind *experiment.Kind) bool { return kind.Shelf == "" })
		return render(c, http.StatusOK, templates.Kinds(p.site(c), offered))
	})
	e.GET("/new/:kind", p.newForm)
	e.POST("/new/:kind", p.submitForm)
	e.POST("/new/:kind/count", p.countTrials)
	e.POST("/new/:kind/refill", p.refillForm)
	e.GET("/new/:kind/files/:field", p.fileField)
	e.POST("/new/:kind/files/:field", p.fileField)
}

// formOf returns the empty form of the kind that the URL names.
func (p formPages) formOf(c echo.Context) (templates.Form, error) {
	kind, ok := pipelines.Find(c.Param("kind"))
	if !ok {
		return templates.Form{}, refusal.ErrNotFound
	}
	form := templates.Form{Kind: kind, Values: url.Values{}, Library: map[string][]string{}}
	for _, field := range kind.Fields {
		if field.Shelf == "" || form.Library[field.Shelf] != nil {
			continue
		}
		items, err := p.library.Items(c.Request().Context(), field.Shelf)
		if err != nil {
			return form, err
		}
		for _, item := range items {
			form.Library[field.Shelf] = append(form.Library[field.Shelf], item.Name)
		}
	}
	return form, nil
}

func (p formPages) newForm(c echo.Context) error {
	form, err := p.formOf(c)
	if err != nil {
		return err
	}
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
		if stored := report.Where(c.QueryParams()[field.Name], isStored); field.TakesFiles() && len(stored) > 0 {
			form.Values[field.Name] = stored
		}
	}
	return render(c, http.StatusOK, templates.SpecForm(p.site(c), form))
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
	if form.Values, err = c.FormParams(); err != nil {
		return form, refusal.Malformed.Errorf("The form could not be read: %w", err)
	}
	return form, nil
}

// refillForm draws a form as it was left, for a reader who has gone back to it.
func (p formPages) refillForm(c echo.Context) error {
	form, err := p.postedForm(c)
	if err != nil {
		return err
	}
	return render(c, http.StatusOK, templates.SpecForm(p.site(c), form))
}

// usePostedSpec passes the posted spec to use. Faults that either finds in the
// spec come back in the form, not as an error.
func (p formPages) usePostedSpec(c echo.Context, use func(experiment.Spec) error) (templates.Form, error) {
	form, err := p.postedForm(c)
	if err != nil {
		return form, err
	}
	spec, err := form.Kind.FromForm(form.Values)
	if err == nil {
		err = use(spec)
	}
	if refusal.CodeOf(err) == refusal.Invalid && !refusal.IsDiskFull(err) {
		form.Problems = refusal.All(err)
		return form, nil
	}
	return form, err
}

func (p formPages) submitForm(c echo.Context) error {
	var run record.Run
	form, err := p.usePostedSpec(c, func(spec experiment.Spec) (err error) {
		run, err = p.runs.Submit(c.Request().Context(), spec)
		return err
	})
	switch {
	case err != nil:
		return err
	case form.Problems != nil:
		return render(c, http.StatusUnprocessableEntity, templates.SpecForm(p.site(c), form))
	}
	return p.redirect(c, templates.RunPath(run.PublicID))
}

func (p formPages) countTrials(c echo.Context) error {
	var trials int
	form, err := p.usePostedSpec(c, func(spec experiment.Spec) error {
		plan, err := p.runs.Plan(c.Request().Context(), spec)
		trials = len(plan.Trials)
		return err
	})
	if err != nil {
		return err
	}
	return render(c, http.StatusOK, templates.TrialCount(trials, form.Problems))
}
