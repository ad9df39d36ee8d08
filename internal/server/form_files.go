package server

import (
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"credence/internal/experiment"
	"credence/internal/refusal"
	"credence/web/templates"
)

var errNoFile = refusal.Malformed.Errorf("No file arrived.")

// fileField returns a file field that holds the posted file, or else is empty.
// For a list of files it returns the items to add.
func (p formPages) fileField(c echo.Context) error {
	form, err := p.formOf(c)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(form.Kind.Fields, func(f experiment.Field) bool { return f.Name == c.Param("field") && f.TakesFiles() })
	if at < 0 {
		return refusal.ErrNotFound
	}
	field := form.Kind.Fields[at]
	if field.List {
		uploads, err := p.receiveFiles(c)
		if err != nil {
			return err
		}
		return render(c, http.StatusOK, templates.FileItems(field, uploads))
	}
	if c.Request().Method == http.MethodPost {
		upload, err := p.receiveFile(c)
		if err != nil {
			return err
		}
		form.Values.Set(field.Name, upload.String())
	}
	c.Response().Header().Set("HX-Trigger-After-Settle", `{"uploaded": {"target": "body"}}`)
	return render(c, http.StatusOK, templates.FileField(form, field))
}

// receiveFile streams the first part of a multipart form into the store.
func (p formPages) receiveFile(c echo.Context) (experiment.Input, error) {
	part, err := firstFilePart(c)
	if err != nil {
		return experiment.Input{}, err
	}
	return p.library.Upload(c.Request().Context(), part.FileName(), part)
}

// receiveFiles streams every part of a multipart form into the store.
func (p formPages) receiveFiles(c echo.Context) (uploads []experiment.Input, _ error) {
	parts, err := c.Request().MultipartReader()
	if err != nil {
		return nil, errNoFile
	}
	for {
		part, err := parts.NextPart()
		switch {
		case errors.Is(err, io.EOF) && len(uploads) > 0:
			return uploads, nil
		case err != nil || part.FileName() == "":
			return nil, errNoFile
		case len(uploads) == experiment.MaxListLength:
			return nil, refusal.Field(c.Param("field"), "takes at most %d files", experiment.MaxListLength)
		}
		// FileName drops the folders, which tell sensors' logs apart. The name is only ever shown.
		_, disposition, _ := mime.ParseMediaType(part.Header.Get(echo.HeaderContentDisposition))
		upload, err := p.library.Upload(c.Request().Context(), disposition["filename"], part)
		if err != nil {
			return nil, err
		}
		uploads = append(uploads, upload)
	}
}

func firstFilePart(c echo.Context) (*multipart.Part, error) {
	parts, err := c.Request().MultipartReader()
	if err != nil {
		return nil, errNoFile
	}
	part, err := parts.NextPart()
	if err != nil || part.FileName() == "" {
		return nil, errNoFile
	}
	return part, nil
}
