package server

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"credence/internal/datasets"
	"credence/internal/jobs"
	"credence/internal/refusal"
	"credence/internal/testbed"
	"credence/web/templates"
)

// datasetPages serves the list of data sets and their editor.
type datasetPages struct {
	*server
	sets *datasets.Service
}

func (s *server) routeDatasets(e *echo.Echo) {
	p := datasetPages{s, datasets.New(s.DB, s.Runner.Blobs)}
	e.GET("/datasets", p.list)
	e.POST("/datasets", p.create, explainInForm)
	e.GET("/datasets/:item", p.show)
	e.GET("/datasets/:item/manifest.json", p.download)
	e.POST("/datasets/:item/files", p.addFiles, explainInForm)
	e.POST("/datasets/:item/:edit", p.edit, explainInForm)
	p.routeAPI()
}

// datasetID gives 0, which no item has, if the route holds no number.
func datasetID(c echo.Context) int64 {
	id, _ := strconv.ParseInt(c.Param("item"), 10, 64)
	return id
}

func (p datasetPages) list(c echo.Context) error {
	items, err := p.DB.Items(c.Request().Context(), datasets.Shelf)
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
	attach(c, testbed.ManifestName)
	return c.JSONPretty(http.StatusOK, set.Manifest, "  ")
}

func (p datasetPages) edit(c echo.Context) error {
	change, err := p.postedChange(c)
	if err != nil {
		return err
	}
	if err := p.sets.Edit(c.Request().Context(), datasetID(c), change); err != nil {
		return err
	}
	return p.showEditor(c, templates.RefusedFiles{})
}

func (p datasetPages) postedChange(c echo.Context) (datasets.Change, error) {
	form, err := c.FormParams()
	if err != nil {
		return nil, echo.NewHTTPError(http.StatusBadRequest, "The form could not be read: "+err.Error())
	}
	scenario, key := form.Get("scenario"), datasets.FileKey{Path: form.Get("path"), Location: form.Get("at")}
	var change datasets.ScenarioChange
	switch c.Param("edit") {
	case "add-scenario":
		return datasets.AddScenario, nil
	case "rename-scenario":
		return datasets.RenameScenario(scenario, form.Get("name")), nil
	case "remove-scenario":
		return datasets.RemoveScenario(scenario), nil
	case "set-file":
		var file testbed.ManifestFile
		if file, err = postedFile(form); err == nil {
			change, err = p.sets.SetFile(c.Request().Context(), key, file)
		}
	case "remove-file":
		change = datasets.RemoveFile(key)
	case "mark-attack":
		change = datasets.MarkAttack(form.Get("start"), form.Get("end"))
	case "remove-attack":
		change = datasets.RemoveAttack(form.Get("start"), form.Get("end"))
	case "declare-calm":
		change = datasets.DeclareCalm(form.Has("calm"))
	default:
		err = echo.ErrNotFound
	}
	return datasets.InScenario(scenario, change), err
}

func postedFile(form url.Values) (file testbed.ManifestFile, err error) {
	field := func(name string) string { return strings.TrimSpace(form.Get(name)) }
	file = testbed.ManifestFile{Location: field("location"), Kind: testbed.Kind(field("kind")), Zone: field("zone")}
	if err := file.Offset.UnmarshalText([]byte(field("offset"))); err != nil {
		return file, refusal.Wrap(err)
	}
	if year := field("year"); year != "" {
		if file.Year, err = strconv.Atoi(year); err != nil {
			return file, refusal.Errorf("the year is a number such as 2024")
		}
	}
	for _, choice := range form["column"] {
		switch use, column, _ := strings.Cut(choice, ":"); use {
		case templates.PhysicalColumn:
			file.Physical = append(file.Physical, column)
		case templates.IgnoredColumn:
			file.Ignore = append(file.Ignore, column)
		}
	}
	return file, nil
}

// addFiles streams a form's files into the store, and saves each as it arrives.
// The fields that say where they belong come before them.
func (p datasetPages) addFiles(c echo.Context) error {
	const maxFieldBytes = 1 << 10
	errCutOff := echo.NewHTTPError(http.StatusBadRequest, "The upload did not arrive whole; try again.")
	parts, err := c.Request().MultipartReader()
	if err != nil {
		return errCutOff
	}
	fields := url.Values{}
	var refused []string
	for {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // A wrapped EOF means that the form was cut off.
			return p.showEditor(c, templates.RefusedFiles{Scenario: fields.Get("scenario"), Reasons: refused})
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
		err = p.addFile(c, fields, part.FileName(), part)
		if reason, ok := refusal.Reason(err); ok {
			refused = append(refused, reason)
		} else if err != nil {
			return err
		}
	}
}

func (p datasetPages) addFile(c echo.Context, fields url.Values, name string, content io.Reader) error {
	ctx := c.Request().Context()
	upload, err := p.Runner.Upload(name, content)
	if errors.Is(err, jobs.ErrInputTooLarge) {
		return refusal.Errorf("%s: %w", name, err)
	}
	if err != nil {
		return err
	}
	change, err := p.sets.AddFile(ctx, datasets.FileKey{Path: upload.String(), Location: fields.Get("location")})
	if err != nil {
		return err
	}
	return p.sets.Edit(ctx, datasetID(c), datasets.InScenario(fields.Get("scenario"), change))
}
