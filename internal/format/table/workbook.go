package table

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"credence/internal/format/textfile"
)

// Limits on an xlsx file, which is held in memory while it is read.
const (
	MaxWorkbookBytes         = 128 << 20
	MaxUnpackedWorkbookBytes = 1 << 30
)

// lastDay is the largest number that is taken for a date. Larger ones are Unix times.
const lastDay = 100_000

// asStored asks for cells without their formatting, so that no digit is lost.
var asStored = excelize.Options{RawCellValue: true}

// workbook yields the rows of an xlsx file's first visible sheet with a table.
type workbook struct {
	ctx   context.Context
	name  string
	file  *excelize.File
	sheet string
	rows  *excelize.Rows
	line  int
	// dayZero is the date from which the workbook counts days.
	dayZero time.Time
}

func openWorkbook(ctx context.Context, name string, r io.Reader) (*workbook, error) {
	file, err := unpackWorkbook(ctx, r)
	if err != nil {
		return nil, textfile.Errorf(name, 0, "cannot be read as an xlsx workbook: %w", err)
	}
	w := &workbook{ctx: ctx, name: name, file: file, dayZero: time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)}
	if err := w.openSheet(); err != nil {
		return nil, textfile.Errorf(name, 0, "cannot be read as an xlsx workbook: %w", errors.Join(err, file.Close()))
	}
	return w, nil
}

// unpackWorkbook adds up the sizes first, as excelize notices its own limit only
// after it has unpacked that much. The stated sizes can be trusted: archive/zip
// fails any read beyond them.
func unpackWorkbook(ctx context.Context, r io.Reader) (*excelize.File, error) {
	packed, err := io.ReadAll(textfile.Guard(ctx, r, MaxWorkbookBytes))
	if err != nil {
		return nil, err
	}
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	if err != nil {
		return nil, err
	}
	room := uint64(MaxUnpackedWorkbookBytes)
	for _, member := range archive.File {
		if member.UncompressedSize64 > room {
			return nil, fmt.Errorf("it holds more than the limit of %d GiB, unpacked", MaxUnpackedWorkbookBytes>>30)
		}
		room -= member.UncompressedSize64
	}
	return excelize.OpenReader(bytes.NewReader(packed))
}

func (w *workbook) openSheet() error {
	properties, err := w.file.GetWorkbookProps()
	if err != nil {
		return err
	}
	if properties.Date1904 != nil && *properties.Date1904 {
		w.dayZero = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	for _, sheet := range w.file.GetSheetList() {
		visible, err := w.file.GetSheetVisible(sheet)
		if err != nil {
			return err
		}
		if !visible {
			continue
		}
		// Two rows of two cells tell a table from a cover sheet.
		head, err := w.head(sheet, headRows, asStored)
		if len(slices.DeleteFunc(head, isNarrow)) > 1 {
			w.sheet = sheet
			break
		}
		if err != nil {
			return err
		}
		w.sheet = cmp.Or(w.sheet, sheet)
	}
	w.rows, err = w.file.Rows(w.sheet)
	return err
}

func isNarrow(cells []string) bool { return slices.IndexFunc(cells, isFilled) >= extent(cells)-1 }

// head returns a sheet's first rows, or those before a fault.
func (w *workbook) head(sheet string, count int, options excelize.Options) (head [][]string, err error) {
	rows, err := w.file.Rows(sheet)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for len(head) < count && w.ctx.Err() == nil && rows.Next() {
		cells, err := rows.Columns(options)
		if err != nil {
			return head, err
		}
		head = append(head, cells)
	}
	return head, w.ctx.Err()
}

func (w *workbook) next() ([]string, int, error) {
	if err := w.ctx.Err(); err != nil {
		return nil, 0, err
	}
	if w.line++; w.line > excelize.TotalRows || !w.rows.Next() {
		if err := w.rows.Error(); err != nil {
			return nil, 0, textfile.Errorf(w.name, w.line, "%w", err)
		}
		return nil, 0, io.EOF
	}
	cells, err := w.rows.Columns(asStored)
	if err != nil {
		return nil, 0, textfile.Errorf(w.name, w.line, "%w", err)
	}
	for i, cell := range cells {
		cells[i] = unguard(strings.TrimSpace(cell))
	}
	return cells, w.line, nil
}

func (w *workbook) after(days float64) time.Time {
	return w.dayZero.Add(time.Duration(math.Round(days*86_400_000)) * time.Millisecond)
}

// DateSpeller returns a function that spells a column's cells as text, for a
// workbook stores dates and times of day as numbers. It is nil unless the
// column's first number is formatted as one of these.
func (t *Reader) DateSpeller(column int) func(cell string) string {
	w := t.workbook
	if w == nil || !w.showsDates(column) {
		return nil
	}
	return func(cell string) string {
		days, ok := Number(cell)
		switch {
		case !ok || days < 0 || days > lastDay:
			return cell
		case days < 1:
			return w.after(days).Format("15:04:05.999")
		}
		return strings.TrimSuffix(w.after(days).Format("2006-01-02 15:04:05.999"), " 00:00:00")
	}
}

// showsDates compares a column's cells as stored and as shown. To ask for a cell's
// style would load the whole sheet. A fault is left for the reading of the rows to report.
func (w *workbook) showsDates(column int) bool {
	stored, _ := w.head(w.sheet, 2*headRows, asStored)
	shown, _ := w.head(w.sheet, 2*headRows, excelize.Options{})
	hasNumber := func(cells []string) bool { return column < len(cells) && IsNumber(cells[column]) }
	first := slices.IndexFunc(stored, hasNumber)
	return first >= 0 && first < len(shown) && !hasNumber(shown[first])
}
