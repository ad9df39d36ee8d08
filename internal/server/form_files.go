package server

import (
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"

	"github.com/labstack/echo/v4"

	"credence/internal/experiment"
	"credence/internal/refusal"
	"credence/web/templates"
)

var (
	errNoFile = refusal.Malformed.Errorf("No file arrived.")
	errCutOff = refusal.Malformed.Errorf("The upload did not arrive whole; try again.")
)

// fileField returns a file field that holds the posted file, or else is empty.
// For a list of files it returns the items to add.
func (p formPages) fileField(c echo.Context, form templates.Form) (err error) {
	at := slices.IndexFunc(form.Kind.Fields, func(f experiment.Field) bool { return f.Name == c.Param("field") && f.TakesFiles() })
	if at < 0 {
		return refusal.ErrNotFound
	}
	field := form.Kind.Fields[at]
	var uploads []experiment.Input
	if c.Request().Method == http.MethodPost || field.List {
		if uploads, err = p.receiveFiles(c); err != nil {
			return err
		}
		form.Values.Set(field.Name, uploads[0].String())
	}
	if field.List {
		return render(c, templates.FileItems(field, uploads), nil)
	}
	c.Response().Header().Set("HX-Trigger-After-Settle", `{"uploaded": {"target": "body"}}`)
	return render(c, templates.FileField(form, field), nil)
}

// receiveFiles streams at least one file into the library.
func (p formPages) receiveFiles(c echo.Context) (uploads []experiment.Input, err error) {
	err = eachFile(c, func(file *multipart.Part, _ url.Values) error {
		if len(uploads) == experiment.MaxListLength {
			return refusal.Field(c.Param("field"), "takes at most %d files", experiment.MaxListLength)
		}
		// FileName drops the folders, which tell sensors' logs apart. The name is only ever shown.
		_, disposition, _ := mime.ParseMediaType(file.Header.Get(echo.HeaderContentDisposition))
		upload, err := p.library.Upload(c.Request().Context(), disposition["filename"], file)
		uploads = append(uploads, upload)
		return err
	})
	return uploads, err
}

// eachFile passes on the files of a multipart form as they arrive, with the fields that came before. It refuses a form without any.
func eachFile(c echo.Context, use func(*multipart.Part, url.Values) error) error {
	const maxFields, maxFieldBytes = 100, 1 << 10
	parts, err := c.Request().MultipartReader()
	if err != nil {
		return errNoFile
	}
	fields, atEnd := url.Values{}, errNoFile
	for {
		switch part, err := parts.NextPart(); {
		case err == io.EOF: //nolint:errorlint // A wrapped EOF means that the form was cut off.
			return atEnd
		case err != nil || len(fields) > maxFields:
			return errCutOff
		case part.FileName() == "":
			value, _ := io.ReadAll(io.LimitReader(part, maxFieldBytes)) // NextPart meets any fault again.
			fields.Set(part.FormName(), string(value))
		default:
			if atEnd = use(part, fields); atEnd != nil {
				return atEnd
			}
		}
	}
}
