package server

import (
	"context"
	"errors"
	"mime/multipart"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"credence/internal/datasets"
	"credence/internal/duration"
	"credence/internal/format/testbedfile"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/stale"
	"credence/internal/view"
	"credence/web/templates"
)

// datasetPages serves the list of data sets and their editor.
type datasetPages struct {
	shelfPages
	sets *datasets.Service
}

func (p datasetPages) route(e *echo.Echo, api huma.API) {
	p.routeShelf(e, api, record.DatasetShelf, "data sets", templates.Datasets)
	e.POST("/datasets", p.create, explainInForm)
	e.POST("/datasets/table", p.createTable, explainInForm)
	e.GET("/datasets/:item", p.show)
	e.GET("/datasets/:item/manifest.json", p.download)
	e.GET("/datasets/:item/run/:kind", p.startRun)
	e.POST("/datasets/:item/files", p.addFiles, explainInForm)
	e.POST("/datasets/:item/:edit", with(postedValues, p.edit), explainInForm)

	const help = "Each file's path is the input of an upload."
	manifest := jsonOf[testbedfile.Manifest](api)
	register(api, call{Route: "POST datasets", ID: "create-dataset", Summary: "Create a data set", Help: help, Status: http.StatusCreated, Takes: manifest},
		func(ctx context.Context, in *datasetImport) (*reply[apiDataset], error) {
			item, err := p.sets.Import(ctx, in.Name, in.request.Body)
			return p.describe(ctx, item.ID, err)
		})
	register(api, call{Route: "GET datasets/{item}", ID: "get-dataset", Summary: "Get a data set, and what it still lacks"},
		func(ctx context.Context, in *itemPath) (*reply[apiDataset], error) {
			return p.describe(ctx, in.ID, nil)
		})
	register(api, call{Route: "PUT datasets/{item}", ID: "replace-dataset", Summary: "Store a data set's next version", Help: help, Takes: manifest},
		func(ctx context.Context, in *datasetRevision) (*reply[apiDataset], error) {
			return p.describe(ctx, in.ID, p.sets.Replace(ctx, in.ID, in.request.Body))
		})
	register(api, call{Route: "PATCH datasets/{item}", ID: "rename-dataset", Summary: "Rename a data set"},
		func(ctx context.Context, in *datasetRenaming) (*reply[apiDataset], error) {
			return p.describe(ctx, in.ID, p.library.Rename(ctx, record.DatasetShelf, in.ID, stale.Edit[stale.Name]{Sent: stale.Name{Name: in.Name}}))
		})
}

func datasetID(c echo.Context) int64 { return rowID(c.Param("item")) }

// numberIn gives 0, which no scenario or file has, if a field holds no number.
func numberIn(form url.Values, field string) int {
	number, _ := strconv.Atoi(form.Get(field))
	return number
}

func (p datasetPages) create(c echo.Context) error {
	item, err := p.sets.Create(c.Request().Context(), c.FormValue("name"))
	return p.leadTo(c, templates.DatasetPath(item), err)
}

func (p datasetPages) createTable(c echo.Context) error {
	var item record.Item
	err := eachFile(c, func(file *multipart.Part, _ url.Values) (err error) {
		item, err = p.sets.CreateTable(c.Request().Context(), file.FileName(), file)
		return err
	})
	return p.leadTo(c, templates.DatasetPath(item), err)
}

func (p datasetPages) show(c echo.Context) error {
	review, err := p.sets.Review(c.Request().Context(), datasetID(c))
	return render(c, templates.Dataset(p.site(c), review), err)
}

// showEditor redraws the editor after a change, unless that failed.
func (p datasetPages) showEditor(c echo.Context, refused templates.RefusedFiles, err error) error {
	if err != nil {
		return err
	}
	review, err := p.sets.Review(c.Request().Context(), datasetID(c))
	return render(c, templates.DatasetEditor(review, refused), err)
}

func (p datasetPages) download(c echo.Context) error {
	set, err := p.sets.Get(c.Request().Context(), datasetID(c))
	if err != nil {
		return err
	}
	attach(c, testbedfile.ManifestName)
	return c.JSONPretty(http.StatusOK, set.Manifest, "  ")
}

// startRun leads to a run's form, with the data set under its present name.
func (p datasetPages) startRun(c echo.Context) error {
	item, err := p.library.Item(c.Request().Context(), record.DatasetShelf, datasetID(c))
	return p.redirect(c, templates.Place{Path: "new/" + url.PathEscape(c.Param("kind"))}.With("dataset", record.LatestOf(item.Name)).URL(), err)
}

func (p datasetPages) edit(c echo.Context, form url.Values) error {
	return p.showEditor(c, templates.RefusedFiles{}, p.save(c, form))
}

func (p datasetPages) save(c echo.Context, form url.Values) error {
	ctx, id, scenario := c.Request().Context(), datasetID(c), numberIn(form, "scenario")
	var change datasets.Change
	switch c.Param("edit") {
	case "rename":
		return p.library.Rename(ctx, record.DatasetShelf, id, postedName(c))
	case "rename-scenario":
		change = datasets.RenameScenario(scenario, postedName(c))
	case "set-file":
		return p.sets.SetFile(ctx, id, numberIn(form, "file"), postedFile(c, form))
	case "set-table":
		return p.sets.SetTable(ctx, id, editOf(c, view.TableForm{
			Label: form.Get("label"), Time: form.Get("time"), Scenario: form.Get("scenario"), Sensor: form.Get("sensor"),
			Normal: form["normal"], Columns: postedColumns(form),
		}))
	case "add-scenario":
		change = datasets.AddScenario
	case "remove-scenario":
		change = datasets.RemoveScenario(scenario, editOf(c, view.Contents{}))
	case "remove-file":
		change = datasets.RemoveFile(numberIn(form, "file"))
	case "mark-attack":
		change = datasets.InScenario(scenario, datasets.MarkAttack(form.Get("start"), form.Get("end")))
	case "remove-attack":
		change = datasets.InScenario(scenario, datasets.RemoveAttack(form.Get("start"), form.Get("end")))
	case "declare-calm":
		change = datasets.InScenario(scenario, datasets.DeclareCalm(form.Has("calm")))
	default:
		return refusal.ErrNotFound
	}
	return p.sets.Edit(ctx, id, change)
}

func postedFile(c echo.Context, form url.Values) stale.Edit[view.FileForm] {
	field := func(name string) string { return strings.TrimSpace(form.Get(name)) }
	offset, err := duration.Parse(field("offset"))
	if err != nil {
		return stale.Edit[view.FileForm]{Err: refusal.Errorf("the offset %w", err)}
	}
	file := view.FileForm{
		Location: field("location"), Kind: testbedfile.Kind(field("kind")), Offset: offset, Zone: field("zone"), Columns: postedColumns(form),
	}
	if year := field("year"); year != "" {
		if file.Year, err = strconv.Atoi(year); err != nil {
			return stale.Edit[view.FileForm]{Err: refusal.Errorf("the year is a number such as 2024")}
		}
	}
	return editOf(c, file)
}

func postedColumns(form url.Values) map[string]view.ColumnUse {
	uses := map[string]view.ColumnUse{}
	for _, choice := range form["column"] {
		use, column, _ := strings.Cut(choice, ":")
		uses[column] = view.ColumnUse(strings.TrimPrefix(use, view.Cyber.String()))
	}
	return uses
}

// addFiles saves each of a form's files as it arrives.
func (p datasetPages) addFiles(c echo.Context) error {
	var refused templates.RefusedFiles
	err := eachFile(c, func(file *multipart.Part, fields url.Values) error {
		refused.Scenario = numberIn(fields, "scenario")
		err := p.sets.AddFile(c.Request().Context(), datasetID(c), refused.Scenario, fields.Get("location"), file.FileName(), file)
		if reason, ok := refusal.Reason(err); ok {
			refused.Reasons, err = append(refused.Reasons, reason), nil
		}
		return err
	})
	if errors.Is(err, errNoFile) { // Enter in the location's field sends none.
		err = nil
	}
	return p.showEditor(c, refused, err)
}

type apiDataset struct {
	LibraryItem
	Manifest   testbedfile.Manifest `json:"manifest"`
	Unreadable []string             `json:"unreadable,omitempty" doc:"What stops any run"`
	Unjudged   []string             `json:"unjudged,omitempty" doc:"What else stops an evaluation"`
}

type datasetImport struct {
	Raw
	Name string `query:"name" required:"true"`
}

type datasetRevision struct {
	Raw
	ID int64 `path:"item"`
}

type datasetRenaming struct {
	ID   int64  `path:"item"`
	Name string `query:"name" required:"true"`
}

// describe answers with a data set, unless a change to it failed.
func (p datasetPages) describe(ctx context.Context, id int64, failure error) (*reply[apiDataset], error) {
	if failure != nil {
		return nil, failure
	}
	review, err := p.sets.Review(ctx, id)
	return replyWith(apiDataset{libraryItemOf(review.Item), review.Manifest, review.Unreadable, review.Unjudged}, err)
}
