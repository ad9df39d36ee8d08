package server

import (
	"cmp"
	"net/http"
	"time"

	"credence/internal/record"

	"github.com/labstack/echo/v4"
)

type runQuery struct {
	Search string `query:"q" doc:"Words to find in the name, remarks, tags or id"`
	Kind   string `query:"kind"`
	Status string `query:"status" enum:"queued,running,paused,done,failed,cancelled"`
	Owner  string `query:"owner"`
	Tag    string `query:"tag"`
	Sort   string `query:"sort" default:"-started" doc:"name, kind, status, trials, owner or started; a minus sign in front reverses the order"`
	RowRange
}

// RowRange asks for part of a list. It is exported because huma reads no other
// embedded struct.
type RowRange struct {
	Offset int `query:"offset" minimum:"0"`
	Limit  int `query:"limit" minimum:"1" maximum:"1000" default:"50"`
}

type apiRunList struct {
	Runs  []apiRun `json:"runs"`
	Total int      `json:"total" doc:"How many runs match, on all pages"`
}

type labelChange struct {
	ID   string `path:"id" doc:"The run's id"`
	Body apiLabels
}

type apiLabels struct {
	Name    *string   `json:"name,omitempty"`
	Remarks *string   `json:"remarks,omitempty" doc:"The notes on the run's page"`
	Tags    *[]string `json:"tags,omitempty" doc:"Replaces all of the run's tags"`
}

// onto leaves the labels that were not sent as they are.
func (l apiLabels) onto(stored record.Labels) (record.Labels, error) {
	return record.Labels{Name: *cmp.Or(l.Name, &stored.Name), Remarks: *cmp.Or(l.Remarks, &stored.Remarks), Tags: *cmp.Or(l.Tags, &stored.Tags)}, nil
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
	operation(s, call{Route: "GET experiments", ID: "list-experiments", Summary: "Search, filter and sort runs"}, s.apiListRuns)
	operation(s, call{Route: "PATCH experiments/{id}", ID: "label-experiment", Summary: "Change a run's name, remarks or tags"}, s.apiLabelRun)
	rawOperation(s, call{Route: "DELETE experiments/{id}", ID: "delete-experiment", Summary: "Move a run to the bin", Help: "An unfinished run is cancelled first.", Status: http.StatusNoContent},
		func(c echo.Context, in *runPath) error {
			run, err := s.DB.Experiment(c.Request().Context(), in.ID)
			if err != nil {
				return err
			}
			return noContentUnless(c, s.binRun(c.Request().Context(), run))
		})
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

func (s *server) apiListRuns(c echo.Context, in *runQuery) (apiRunList, error) {
	filter := record.RunFilter{Search: in.Search, Kind: in.Kind, Status: record.Status(in.Status), Owner: in.Owner, Tag: in.Tag, Sort: in.Sort}
	runs, total, err := s.DB.ListExperiments(c.Request().Context(), filter, in.Offset, in.Limit)
	list := apiRunList{Runs: make([]apiRun, len(runs)), Total: total}
	for i, run := range runs {
		list.Runs[i] = s.apiRunOf(c, run)
	}
	return list, err
}

func (s *server) apiLabelRun(c echo.Context, in *labelChange) (apiRun, error) {
	run, err := s.runOutsideBin(c.Request().Context(), in.ID)
	if err == nil {
		err = s.DB.LabelExperiment(c.Request().Context(), run.ID, in.Body.onto)
	}
	if err != nil {
		return apiRun{}, err
	}
	return s.apiRunNamed(c, in.ID)
}

func (s *server) apiListBin(c echo.Context, in *RowRange) ([]apiBinEntry, error) {
	entries, _, err := s.Library.Bin(c.Request().Context(), in.Offset, in.Limit)
	listed := make([]apiBinEntry, len(entries))
	for i, entry := range entries {
		listed[i] = apiBinEntry(entry)
	}
	return listed, err
}
