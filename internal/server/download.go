package server

import (
	"context"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"credence/internal/refusal"
	"credence/internal/report"
)

const mimeCSV, mimeTeX, mimeZip = "text/csv", "application/x-tex", "application/zip"

// stallLimit is how long a download's reader may take nothing, as others may be waiting for its turn.
const stallLimit = time.Minute

func attach(c echo.Context, name string) {
	c.Response().Header().Set(echo.HeaderContentDisposition, mime.FormatMediaType("attachment", map[string]string{"filename": name}))
}

// download is a file that is written as it is sent.
type download struct {
	// name is what a browser saves it as.
	name, mediaType string
	write           func(io.Writer) error
}

func (d download) send(c echo.Context) error {
	attach(c, d.name)
	c.Response().Header().Set(echo.HeaderContentType, d.mediaType)
	connection := c.Response().Writer
	stalled := time.AfterFunc(stallLimit, func() { cutOff(connection) })
	stalled.Stop()
	err := d.write(impatientWriter{c.Response(), stalled})
	if err != nil && !c.Response().Committed { // so that the error is shown, and not saved
		c.Response().Header().Del(echo.HeaderContentDisposition)
		c.Response().Header().Del(echo.HeaderContentType)
	}
	return err
}

// cutOff leaves a body without its end, so that it cannot pass for a whole one.
func cutOff(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now()) // It fails only if the connection is gone.
}

// impatientWriter lets a timer run during each write.
type impatientWriter struct {
	to      io.Writer
	stalled *time.Timer
}

func (w impatientWriter) Write(p []byte) (int, error) {
	w.stalled.Reset(stallLimit)
	defer w.stalled.Stop()
	return w.to.Write(p)
}

// tableSource passes the table with an id to write.
type tableSource func(id string, write func(report.Export) error) error

// tableFile is the table that a file such as summary.csv names, filtered and sorted
// as it is on its page. The download's name starts with prefix.
func tableFile(ctx context.Context, prefix, file string, query url.Values, source tableSource) download {
	id, format, _ := strings.Cut(file, ".")
	mediaType, known := map[string]string{"csv": mimeCSV, "tex": mimeTeX}[format]
	return download{prefix + "-" + file, mediaType + "; charset=utf-8", func(w io.Writer) error {
		if !known {
			return refusal.ErrNotFound
		}
		return source(id, func(table report.Export) error {
			table.Stream = table.Select(report.SelectionOf(query, id, table.Columns))
			if mediaType == mimeCSV {
				return table.WriteCSV(ctx, w)
			}
			return table.WriteLaTeX(ctx, w)
		})
	}}
}

// among is the source of the tables that are at hand.
func among(find func(id string) (report.Export, error)) tableSource {
	return func(id string, write func(report.Export) error) error {
		table, err := find(id)
		if err != nil {
			return err
		}
		return write(table)
	}
}

// sendTable sends the tableFile that the route names.
func sendTable(c echo.Context, prefix string, find func(id string) (report.Export, error), err error) error {
	if err != nil {
		return err
	}
	return tableFile(c.Request().Context(), prefix, c.Param("file"), c.QueryParams(), among(find)).send(c)
}
