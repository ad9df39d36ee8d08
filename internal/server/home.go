package server

import (
	"github.com/labstack/echo/v4"

	"credence/internal/experiment"
	"credence/internal/pipelines"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/web/templates"
)

const runsOnHome = 8

func (p runPages) home(c echo.Context) error {
	var cards []templates.PresetCard
	for _, preset := range pipelines.Presets {
		spec, err := preset.Spec()
		if err != nil {
			return err
		}
		cards = append(cards, templates.PresetCard{ID: preset.ID, Name: spec.Name(), Kind: spec.Kind().Name, About: preset.About, NeedsData: preset.NeedsData})
	}
	recent, _, err := p.runs.List(c.Request().Context(), record.RunFilter{}, 0, runsOnHome)
	return render(c, templates.Home(p.site(c), cards, recent), err)
}

func presetSpec(id string) (experiment.Spec, error) {
	for _, preset := range pipelines.Presets {
		if preset.ID == id {
			return preset.Spec()
		}
	}
	return nil, refusal.ErrNotFound
}

func (p runPages) runPreset(c echo.Context) error {
	spec, err := presetSpec(c.Param("preset"))
	if err != nil {
		return err
	}
	run, err := p.runs.Submit(c.Request().Context(), spec)
	return p.redirect(c, templates.RunPath(run.PublicID), err)
}
