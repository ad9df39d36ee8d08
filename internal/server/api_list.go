package server

import (
	"net/http"
	"time"

	"github.com/labstack/echo/v4"
)

// RowRange asks for part of a list. It is exported because huma reads no other
// embedded struct.
type RowRange struct {
	Offset int `query:"offset" minimum:"0"`
	Limit  int `query:"limit" minimum:"1" maximum:"1000" default:"50"`
}

type binPath struct {
	Shelf string `path:"shelf" enum:"runs,graphs,datasets,detectors"`
	ID    string `path:"id"`
}

type apiBinEntry struct {
	Shelf   string    `json:"shelf"`
	ID      string    `json:"id"`
	Name    string    `json:"name"`
	Deleted time.Time `json:"deleted"`
}

func (s *server) routeListAPI() {
	for _, shelf := range deletableShelves {
		rawOperation(s, call{Route: "DELETE " + shelf + "/{id}", ID: "delete-from-" + shelf, Summary: "Move one of the " + shelf + " to the bin", Status: http.StatusNoContent},
			func(c echo.Context, in *struct {
				ID string `path:"id"`
			},
			) error {
				return noContentUnless(c, s.binItem(c.Request().Context(), shelf, in.ID))
			})
	}
	operation(s, call{Route: "GET bin", ID: "list-bin", Summary: "List what is in the bin, the latest first"}, s.apiListBin)
	rawOperation(s, call{Route: "POST bin/{shelf}/{id}/restore", ID: "restore-from-bin", Summary: "Take a run or an item out of the bin", Help: "An item whose name has been taken gets a number.", Status: http.StatusNoContent},
		func(c echo.Context, in *binPath) error {
			_, err := s.restore(c.Request().Context(), in.Shelf, in.ID)
			return noContentUnless(c, err)
		})
	rawOperation(s, call{Route: "POST bin/empty", ID: "empty-bin", Summary: "Remove all that is in the bin for good (admins)", Status: http.StatusNoContent},
		func(c echo.Context, _ *struct{}) error {
			return noContentUnless(c, s.Library.EmptyBin(c.Request().Context(), time.Now()))
		})
}

func noContentUnless(c echo.Context, err error) error {
	if err != nil {
		return err
	}
	return c.NoContent(http.StatusNoContent)
}

func (s *server) apiListBin(c echo.Context, in *RowRange) ([]apiBinEntry, error) {
	entries, _, err := s.Library.Bin(c.Request().Context(), in.Offset, in.Limit)
	listed := make([]apiBinEntry, len(entries))
	for i, entry := range entries {
		listed[i] = apiBinEntry(entry)
	}
	return listed, err
}
