package server

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"credence/internal/monitor"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/runs"
	"credence/web/templates"
)

var deletableShelves = []string{record.GraphShelf, record.DatasetShelf, record.DetectorShelf}

// binPages deletes items, and lists, restores and empties what is in the bin.
type binPages struct {
	shelfPages
	runs     *runs.Service
	monitors *monitor.Monitors
}

type binPath struct {
	Shelf string `path:"shelf" enum:"runs,graphs,datasets,detectors"`
	ID    string `path:"id"`
}

type deletedPath struct {
	ID string `path:"id"`
}

func (p binPages) route(e *echo.Echo, api huma.API) {
	e.GET("/bin", p.showBin)
	e.POST("/bin/empty", p.emptyBin)
	e.POST("/bin/:shelf/:item", p.deleteItem)
	e.POST("/bin/:shelf/:item/restore", p.restoreFromPage)
	for _, shelf := range deletableShelves {
		register(api, call{Route: "DELETE " + shelf + "/{id}", ID: "delete-from-" + shelf, Summary: "Move one of the " + shelf + " to the bin"},
			func(ctx context.Context, in *deletedPath) (*struct{}, error) {
				return nil, p.binItem(ctx, shelf, in.ID)
			})
	}
	register(api, call{Route: "GET bin", ID: "list-bin", Summary: "List what is in the bin, the latest first"},
		func(ctx context.Context, in *RowRange) (*reply[[]record.BinEntry], error) {
			entries, _, err := p.library.Bin(ctx, in.Offset, in.Limit)
			return replyWith(append([]record.BinEntry{}, entries...), err)
		})
	register(api, call{
		Route: "POST bin/{shelf}/{id}/restore", ID: "restore-from-bin", Summary: "Take a run or an item out of the bin",
		Help: "An item whose name has been taken gets a number.",
	}, func(ctx context.Context, in *binPath) (*struct{}, error) { return nil, p.restore(ctx, in.Shelf, in.ID) })
	register(api, call{Route: "POST bin/empty", ID: "empty-bin", Summary: "Remove all that is in the bin for good, and free its files (admins)"},
		func(ctx context.Context, _ *struct{}) (*struct{}, error) {
			return nil, p.library.EmptyBin(ctx, time.Now())
		})
}

func (p binPages) showBin(c echo.Context) error {
	page, seen := paging(c), time.Now()
	entries, total, err := p.library.Bin(c.Request().Context(), page.Offset(), page.Size)
	page.Total = total
	return render(c, templates.Bin(p.site(c), page, entries, seen), err)
}

// emptyBin spares what was deleted after the admin's page was drawn.
func (p binPages) emptyBin(c echo.Context) error {
	seen, err := strconv.ParseInt(c.FormValue("seen"), 10, 64)
	if err != nil {
		return refusal.Errorf("Confirm this on the bin's page.")
	}
	return p.redirect(c, "bin", p.library.EmptyBin(c.Request().Context(), time.UnixMilli(seen)))
}

func (p binPages) binItem(ctx context.Context, shelf, id string) error {
	if !slices.Contains(deletableShelves, shelf) {
		return refusal.ErrNotFound
	}
	err := p.library.BinItem(ctx, shelf, rowID(id))
	if err == nil && shelf == record.GraphShelf {
		p.monitors.StopReplay(rowID(id))
	}
	return err
}

func (p binPages) deleteItem(c echo.Context) error {
	err := p.binItem(c.Request().Context(), c.Param("shelf"), c.Param("item"))
	return render(c, templates.BinnedItem(c.Param("shelf"), c.Param("item")), err)
}

// restore takes a run or an item out of the bin.
func (p binPages) restore(ctx context.Context, shelf, id string) error {
	if shelf == record.RunShelf {
		return p.runs.Restore(ctx, id)
	}
	return p.library.RestoreItem(ctx, shelf, rowID(id))
}

func (p binPages) restoreFromPage(c echo.Context) error {
	shelf, id := c.Param("shelf"), c.Param("item")
	err := p.restore(c.Request().Context(), shelf, id)
	if shelf == record.RunShelf {
		return p.redirect(c, templates.RunPath(id), err)
	}
	return p.redirect(c, shelf, err)
}
