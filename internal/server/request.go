package server

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"strconv"

	"github.com/labstack/echo/v4"

	"credence/internal/format/netfile"
	"credence/internal/refusal"
	"credence/internal/stale"
	"credence/web/templates"
)

// baseOf returns the stored values that a form showed, or nil if it names none.
func baseOf[T any](c echo.Context) (base *T, err error) {
	shown := cmp.Or(c.FormValue(templates.OverruleField), c.FormValue(templates.BaseField), "null")
	if json.Unmarshal([]byte(shown), &base) != nil {
		return nil, refusal.Malformed.Errorf("The form could not be read; reload the page.")
	}
	return base, nil
}

// editOf pairs what a form sent with what it showed.
func editOf[T any](c echo.Context, sent T) stale.Edit[T] {
	base, err := baseOf[T](c)
	return stale.Edit[T]{Base: base, Sent: sent, Err: err}
}

func postedName(c echo.Context) stale.Edit[stale.Name] {
	return editOf(c, stale.Name{Name: c.FormValue("name")})
}

func postedValues(c echo.Context) (url.Values, error) {
	values, err := c.FormParams()
	if err != nil {
		return nil, refusal.Malformed.Errorf("The form could not be read: %w", err)
	}
	return values, nil
}

// rowID reads a number from a path, or gives 0, which no row has.
func rowID(text string) int64 {
	id, _ := strconv.ParseInt(text, 10, 64)
	return id
}

// with finds what a route is about, and passes it to the route's handler.
func with[T any](find func(echo.Context) (T, error), handle func(echo.Context, T) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		found, err := find(c)
		if err != nil {
			return err
		}
		return handle(c, found)
	}
}

var (
	errNoFile = refusal.Malformed.Errorf("No file arrived.")
	errCutOff = refusal.Malformed.Errorf("The upload did not arrive whole; try again.")
)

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

// withPostedFiles opens every file of a multipart form of at most limit bytes.
func withPostedFiles(request *http.Request, limit int64, use func([]netfile.File) error) error {
	request.Body = http.MaxBytesReader(nil, request.Body, limit)
	const inMemory = 1 << 20
	err := request.ParseMultipartForm(inMemory)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return refusal.TooLarge.Errorf("the files may take at most %d MiB together", limit>>20)
	}
	if err != nil {
		return errCutOff
	}
	defer func() { _ = request.MultipartForm.RemoveAll() }()
	var files []netfile.File
	for _, header := range request.MultipartForm.File["files"] {
		content, err := header.Open()
		if err != nil {
			return err
		}
		defer content.Close()
		files = append(files, netfile.File{Name: header.Filename, Content: content})
	}
	if len(files) == 0 {
		return refusal.Errorf(`the form has no file in its field "files"`)
	}
	return use(files)
}
