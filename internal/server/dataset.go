package server

import (
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"credence/internal/datasets"
	"credence/internal/duration"
	"credence/internal/format/testbedfile"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/stale"
	"credence/web/templates"
)

// datasetPages serves the list of data sets and their editor.
type datasetPages struct {
	*server
	sets *datasets.Service
}

func (s *server) routeDatasets(e *echo.Echo) {
	p := datasetPages{s, datasets.New(s.Library)}
	e.GET("/datasets", p.list)
	e.POST("/datasets", p.create, explainInForm)
	e.GET("/datasets/:item", p.show)
	e.GET("/datasets/:item/manifest.json", p.download)
	e.GET("/datasets/:item/run/:kind", p.startRun)
	e.POST("/datasets/:item/files", p.addFiles, explainInForm)
	e.POST("/datasets/:item/:edit", p.edit, explainInForm)
	p.routeAPI()
}

func datasetID(c echo.Context) int64 { return rowID(c, "item") }

// numberIn gives 0, which no scenario or file has, if a field holds no number.
func numberIn(form url.Values, field string) int {
	number, _ := strconv.Atoi(form.Get(field))
	return number
}

func (p datasetPages) list(c echo.Context) error {
	items, err := p.Library.Items(c.Request().Context(), record.DatasetShelf)
	if err != nil {
		return err
	}
	return render(c, http.StatusOK, templates.Datasets(p.site(c), items))
}

func (p datasetPages) create(c echo.Context) error {
	item, err := p.sets.Create(c.Request().Context(), c.FormValue("name"))
	if err != nil {
		return err
	}
	c.Response().Header().Set("HX-Redirect", p.base+templates.DatasetPath(item))
	return c.NoContent(http.StatusNoContent)
}

func (p datasetPages) show(c echo.Context) error {
	review, err := p.sets.Review(c.Request().Context(), datasetID(c))
	if err != nil {
		return err
	}
	return render(c, http.StatusOK, templates.Dataset(p.site(c), review))
}

func (p datasetPages) showEditor(c echo.Context, refused templates.RefusedFiles) error {
	review, err := p.sets.Review(c.Request().Context(), datasetID(c))
	if err != nil {
		return err
	}
	return render(c, http.StatusOK, templates.DatasetEditor(review, refused))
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
	item, err := p.Library.Item(c.Request().Context(), record.DatasetShelf, datasetID(c))
	if err != nil {
		return err
	}
	return p.redirect(c, templates.Place{Path: "new/" + url.PathEscape(c.Param("kind"))}.With("dataset", record.LatestOf(item.Name)).URL())
}

func (p datasetPages) edit(c echo.Context) error {
	form, err := c.FormParams()
	if err != nil {
		return refusal.Malformed.Errorf("The form could not be read: %w", err)
	}
	if err := p.save(c, form); err != nil {
		return err
	}
	return p.showEditor(c, templates.RefusedFiles{})
}

func (p datasetPages) save(c echo.Context, form url.Values) error {
	ctx, id, scenario := c.Request().Context(), datasetID(c), numberIn(form, "scenario")
	var change datasets.Change
	switch action := c.Param("edit"); action {
	case "rename", "rename-scenario":
		edit, err := editOf(c, stale.Name{Name: form.Get("name")})
		if err != nil {
			return err
		}
		if action == "rename" {
			return p.Library.Rename(ctx, record.DatasetShelf, id, edit)
		}
		change = datasets.RenameScenario(scenario, edit)
	case "set-file":
		edit, err := postedFile(c, form)
		if err != nil {
			return err
		}
		return p.sets.SetFile(ctx, id, numberIn(form, "file"), edit)
	case "add-scenario":
		change = datasets.AddScenario
	case "remove-scenario":
		shown, err := baseOf[datasets.Contents](c)
		if err != nil {
			return err
		}
		change = datasets.RemoveScenario(scenario, shown)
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

func postedFile(c echo.Context, form url.Values) (edit stale.Edit[datasets.FileForm], err error) {
	field := func(name string) string { return strings.TrimSpace(form.Get(name)) }
	offset, err := duration.Parse(field("offset"))
	if err != nil {
		return edit, refusal.Errorf("the offset %w", err)
	}
	file := datasets.FileForm{
		Location: field("location"), Kind: testbedfile.Kind(field("kind")), Offset: offset, Zone: field("zone"), Columns: map[string]datasets.ColumnUse{},
	}
	if year := field("year"); year != "" {
		if file.Year, err = strconv.Atoi(year); err != nil {
			return edit, refusal.Errorf("the year is a number such as 2024")
		}
	}
	for _, choice := range form["column"] {
		use, column, _ := strings.Cut(choice, ":")
		file.Columns[column] = datasets.ColumnUse(strings.TrimPrefix(use, datasets.Cyber.String()))
	}
	return editOf(c, file)
}

// addFiles streams a form's files into the store, and saves each as it arrives.
// The fields that say where they belong come before them.
func (p datasetPages) addFiles(c echo.Context) error {
	const maxFieldBytes = 1 << 10
	errCutOff := refusal.Malformed.Errorf("The upload did not arrive whole; try again.")
	parts, err := c.Request().MultipartReader()
	if err != nil {
		return errCutOff
	}
	fields := url.Values{}
	var refused []string
	for {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // A wrapped EOF means that the form was cut off.
			return p.showEditor(c, templates.RefusedFiles{Scenario: numberIn(fields, "scenario"), Reasons: refused})
		}
		if err != nil {
			return errCutOff
		}
		if part.FileName() == "" {
			value, err := io.ReadAll(io.LimitReader(part, maxFieldBytes))
			if err != nil {
				return errCutOff
			}
			fields.Set(part.FormName(), string(value))
			continue
		}
		err = p.sets.AddFile(c.Request().Context(), datasetID(c), numberIn(fields, "scenario"), fields.Get("location"), part.FileName(), part)
		if reason, ok := refusal.Reason(err); ok {
			refused = append(refused, reason)
		} else if err != nil {
			return err
		}
	}
}
