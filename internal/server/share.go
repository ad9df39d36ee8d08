package server

import (
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/labstack/echo/v4"

	"credence/internal/compare"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/web/templates"
)

const maxShareLabel = 200

type apiLink struct {
	ID      int64     `json:"id"`
	Runs    []string  `json:"runs"`
	Label   string    `json:"label"`
	Maker   string    `json:"maker"`
	Created time.Time `json:"created"`
	Stopped string    `json:"stopped,omitempty" doc:"Why the link does not work for now"`
	URL     string    `json:"url,omitempty" doc:"Given only when the link is made"`
}

type apiNewLink struct {
	Runs  []string `json:"runs" doc:"The id of a run, or those of several to compare"`
	Label string   `json:"label,omitempty" doc:"Whom the link is for"`
}

type linkPath struct {
	ID int64 `path:"link" doc:"The link's id"`
}

func apiLinkOf(share record.Share) apiLink {
	return apiLink{ID: share.ID, Runs: share.Runs, Label: share.Label, Maker: share.Maker, Created: share.Created.UTC(), Stopped: share.Stopped}
}

func (s *server) routeShare(e *echo.Echo) {
	s.routeShared(e)
	e.GET("/share", func(c echo.Context) error { return s.showLinks(c, "") })
	e.POST("/share", s.makeLinkFromPage)
	e.POST("/share/:link/revoke", s.revokeLinkFromPage)

	operation(s, call{Route: "POST links", ID: "create-link", Summary: "Make a read-only link to a run or a comparison", Status: http.StatusCreated},
		func(c echo.Context, in *struct{ Body apiNewLink }) (apiLink, error) { return s.makeLink(c, in.Body) })
	operation(s, call{Route: "GET links", ID: "list-all-links", Summary: "List every link"}, func(c echo.Context, _ *struct{}) ([]apiLink, error) {
		shares, err := s.DB.Shares(c.Request().Context())
		return each(shares, apiLinkOf), err
	})
	operation(s, call{Route: "GET experiments/{id}/links", ID: "list-links", Summary: "List the links that show a run"}, s.apiLinks)
	rawOperation(s, call{Route: "DELETE links/{link}", ID: "revoke-link", Summary: "Revoke a link", Status: http.StatusNoContent},
		func(c echo.Context, in *linkPath) error {
			return noContentUnless(c, s.DB.RevokeShare(c.Request().Context(), in.ID))
		})
}

func (s *server) apiLinks(c echo.Context, in *runPath) ([]apiLink, error) {
	ctx := c.Request().Context()
	if _, err := s.DB.Experiment(ctx, in.ID); err != nil {
		return nil, err
	}
	shares, err := s.DB.SharesOf(ctx, []string{in.ID})
	return each(shares, apiLinkOf), err
}

// chosenRuns returns the runs that a link would open.
func (s *server) chosenRuns(c echo.Context, ids []string) ([]record.Run, error) {
	if len(ids) < 1 || len(ids) > compare.MaxRuns || len(slices.Compact(slices.Sorted(slices.Values(ids)))) < len(ids) {
		return nil, refusal.Field("runs", "a link opens 1 to %d different runs", compare.MaxRuns)
	}
	return s.runsToShare(c.Request().Context(), ids)
}

func (s *server) makeLink(c echo.Context, wanted apiNewLink) (apiLink, error) {
	if _, err := s.chosenRuns(c, wanted.Runs); err != nil {
		return apiLink{}, err
	}
	if utf8.RuneCountInString(wanted.Label) > maxShareLabel {
		return apiLink{}, refusal.Field("label", "takes at most %d characters", maxShareLabel)
	}
	share, token, err := s.DB.CreateShare(c.Request().Context(), userOf(c), record.Share{Runs: wanted.Runs, Label: strings.TrimSpace(wanted.Label)})
	link := apiLinkOf(share)
	link.URL = c.Scheme() + "://" + c.Request().Host + s.base + templates.SharedPrefix + token
	return link, err
}

func idsToShare(c echo.Context) []string { return c.QueryParams()[templates.ShareKey] }

// showLinks lists the links to the query's runs, or without any, all links.
func (s *server) showLinks(c echo.Context, newLink string) (err error) {
	view := templates.ShareView{Place: placeOf(c, "share")}
	if newLink != "" {
		view.NewLink = templates.Place{Path: newLink, Query: view.Place.With(templates.ShareKey, "").Query}.URL()
	}
	if ids := idsToShare(c); ids == nil {
		view.Links, err = s.DB.Shares(c.Request().Context())
	} else if view.Runs, err = s.chosenRuns(c, ids); err == nil {
		view.Links, err = s.DB.SharesOf(c.Request().Context(), ids)
	}
	if err != nil {
		return err
	}
	return render(c, http.StatusOK, templates.SharePage(s.site(c), view))
}

func (s *server) makeLinkFromPage(c echo.Context) error {
	link, err := s.makeLink(c, apiNewLink{Runs: idsToShare(c), Label: c.Request().PostFormValue("label")})
	if err != nil {
		return err
	}
	return s.showLinks(c, link.URL)
}

func (s *server) revokeLinkFromPage(c echo.Context) error {
	if err := s.DB.RevokeShare(c.Request().Context(), rowID(c, "link")); failedToRevoke(err) {
		return err
	}
	return s.showLinks(c, "")
}
