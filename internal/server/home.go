package server

import (
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"credence/internal/datasets"
	"credence/internal/experiment"
	"credence/internal/intake"
	"credence/internal/lists"
	"credence/internal/pipelines"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/view"
	"credence/internal/workbench"
	"credence/web/templates"
)

const runsOnHome = 5

// homePages serves the home page, and the files that are dropped on it.
type homePages struct {
	formPages
	intake *intake.Service
	sets   *datasets.Service
	graphs *workbench.Library
}

func (p homePages) route(e *echo.Echo) {
	e.GET("/", func(c echo.Context) error { return p.home(c, http.StatusOK, templates.Drop{}) })
	e.POST("/presets/:preset", p.runPreset)
	e.POST("/uploads", with(p.dropOf, p.take))
	e.POST("/uploads/files", p.receive)
	e.POST("/uploads/offers", with(p.dropOf, func(c echo.Context, drop templates.Drop) error { return render(c, templates.Offers(drop), nil) }))
	e.POST("/uploads/refill", with(p.dropOf, func(c echo.Context, drop templates.Drop) error { return render(c, templates.DropForm(drop), nil) }))
}

func (p homePages) home(c echo.Context, status int, drop templates.Drop) error {
	var cards []templates.PresetCard
	for _, preset := range pipelines.Presets {
		spec, err := preset.Spec()
		if err != nil {
			return err
		}
		cards = append(cards, templates.PresetCard{ID: preset.ID, Name: spec.Name(), Kind: spec.Kind().Name, About: preset.About, NeedsData: preset.NeedsData})
	}
	recent, _, err := p.runs.ListExperiments(c.Request().Context(), record.RunFilter{}, 0, runsOnHome)
	if err != nil {
		return err
	}
	return renderAs(c, status, templates.Home(p.site(c), drop, cards, recent))
}

func (p homePages) runPreset(c echo.Context) error {
	spec, err := presetSpec(c.Param("preset"))
	if err != nil {
		return err
	}
	run, err := p.runs.Submit(c.Request().Context(), spec)
	return p.redirect(c, templates.RunPath(run.PublicID), err)
}

func (p homePages) receive(c echo.Context) error {
	uploads, err := p.receiveFiles(c, templates.DropField)
	if err != nil {
		return err
	}
	files, err := p.intake.Describe(c.Request().Context(), uploads)
	return render(c, templates.DroppedFiles(files), err)
}

// dropOf returns the uploads that the home page's form lists, and the offers for them.
func (p homePages) dropOf(c echo.Context) (drop templates.Drop, err error) {
	c.Request().Body = http.MaxBytesReader(c.Response(), c.Request().Body, 2*experiment.MaxSpecBytes)
	form, err := postedValues(c)
	if err != nil {
		return drop, err
	}
	uploads := make([]experiment.Input, len(form[templates.DropField]))
	if len(uploads) > experiment.MaxListLength {
		return drop, refusal.Errorf("Drop at most %d files.", experiment.MaxListLength)
	}
	for i, text := range form[templates.DropField] {
		if err := uploads[i].UnmarshalText([]byte(text)); err != nil {
			return drop, refusal.Wrap(err)
		}
	}
	if drop.Files, err = p.intake.Describe(c.Request().Context(), uploads); err == nil {
		drop.Offers, err = p.intake.Offers(c.Request().Context(), drop.Files)
	}
	return drop, err
}

// take does what an offer says. If that is refused, the home page comes back with the same files.
func (p homePages) take(c echo.Context, drop templates.Drop) error {
	id, adjusting := strings.CutPrefix(c.FormValue("offer"), templates.AdjustPrefix)
	at := slices.IndexFunc(drop.Offers, func(offer view.DropOffer) bool { return offer.ID == id })
	var err error
	switch {
	case at < 0:
		err = refusal.Errorf("that is not offered for these files")
	case drop.Offers[at].Action == view.OpenSpec:
		err = p.openSpec(c, drop.Offers[at].Files[0])
	case drop.Offers[at].Kind != "":
		err = p.startRun(c, drop.Offers[at], adjusting)
	default:
		var page string
		page, err = p.store(c.Request().Context(), drop.Offers[at], drop.Files)
		err = p.redirect(c, page, err)
	}
	if refusal.CodeOf(err) == refusal.Invalid && !refusal.IsDiskFull(err) {
		drop.Problem = refusal.All(err).ForPage()
		return p.home(c, http.StatusUnprocessableEntity, drop)
	}
	return err
}

// maxLinkBytes stays below what proxies allow an address.
const maxLinkBytes = 3000

func (p homePages) startRun(c echo.Context, offer view.DropOffer, adjusting bool) error {
	form, err := p.formNamed(c.Request().Context(), offer.Kind)
	if err != nil {
		return err
	}
	if offer.Action == view.PackAndRun {
		packed, err := p.intake.Pack(c.Request().Context(), offer.Files)
		if err != nil {
			return err
		}
		offer.Action, offer.Files = view.StartRun, []view.Dropped{{Input: packed}}
		offer.Values.Set("dataset", packed.String())
	}
	form.Values = experiment.FormOf(form.Kind.Blank())
	maps.Copy(form.Values, offer.Values)
	if offer.Action == view.StartRun && !adjusting {
		then := templates.Place{}.With(templates.LaterKey, lists.Map(offer.Later, view.Dropped.String)...)
		return p.submit(c, form, then.Query)
	}
	// A page with an address can be reloaded, and come back to.
	if link := (templates.Place{Path: "new/" + offer.Kind, Query: offer.Values}).URL(); len(link) < maxLinkBytes {
		return p.redirect(c, link, nil)
	}
	return p.refillForm(c, form)
}

func (p homePages) openSpec(c echo.Context, file view.Dropped) error {
	return p.intake.Read(file, func(content io.Reader) error {
		spec, err := pipelines.Parse(content)
		if err != nil {
			return err
		}
		form, err := p.formNamed(c.Request().Context(), spec.Kind().Name)
		if err != nil {
			return err
		}
		form.Values = experiment.FormOf(spec)
		// A path is one of the author's machine.
		for _, field := range lists.Where(form.Kind.Fields, experiment.Field.TakesFiles) {
			form.Values[field.Name] = lists.Where(form.Values[field.Name], isStored)
		}
		return p.refillForm(c, form)
	})
}
