package server

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"credence/internal/experiment"
	"credence/internal/pipelines"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/web/templates"
)

const runsOnHome = 8

func (s *server) home(c echo.Context) error {
	var cards []templates.PresetCard
	for _, preset := range pipelines.Presets {
		spec, err := preset.Spec()
		if err != nil {
			return err
		}
		cards = append(cards, templates.PresetCard{Preset: preset, Spec: spec})
	}
	recent, _, err := s.DB.ListExperiments(c.Request().Context(), record.RunFilter{}, 0, runsOnHome)
	if err != nil {
		return err
	}
	return render(c, http.StatusOK, templates.Home(s.site(c), cards, recent))
}

func presetSpec(id string) (experiment.Spec, error) {
	for _, preset := range pipelines.Presets {
		if preset.ID == id {
			return preset.Spec()
		}
	}
	return nil, refusal.ErrNotFound
}

func (s *server) runPreset(c echo.Context) error {
	spec, err := presetSpec(c.Param("preset"))
	if err != nil {
		return err
	}
	id, err := s.Runner.Submit(c.Request().Context(), spec)
	if err != nil {
		return err
	}
	return s.redirect(c, templates.RunPath(id))
}
