package server

import (
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"credence/internal/pipelines"
	"credence/internal/pipelines/experiment"
	"credence/web/templates"
)

const (
	runsOnHome  = 8
	runsPerPage = 50
)

func (s *server) home(c echo.Context) error {
	var cards []templates.PresetCard
	for _, preset := range pipelines.Presets {
		spec, err := preset.Spec()
		if err != nil {
			return err
		}
		cards = append(cards, templates.PresetCard{Preset: preset, Spec: spec})
	}
	recent, err := s.DB.RecentExperiments(c.Request().Context(), 0, runsOnHome)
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
	return nil, echo.ErrNotFound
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

func (s *server) listRuns(c echo.Context) error {
	number, _ := strconv.ParseInt(c.QueryParam("page"), 10, 32)
	page := max(int(number), 1)
	runs, err := s.DB.RecentExperiments(c.Request().Context(), (page-1)*runsPerPage, runsPerPage+1)
	if err != nil {
		return err
	}
	return render(c, http.StatusOK, templates.Runs(s.site(c), runs[:min(len(runs), runsPerPage)], page, len(runs) > runsPerPage))
}
