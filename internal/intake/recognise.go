package intake

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"credence/internal/bundle"
	"credence/internal/format/alertlog"
	"credence/internal/format/capture"
	"credence/internal/format/netfile"
	"credence/internal/format/testbedfile"
	"credence/internal/format/textfile"
	"credence/internal/report"
	"credence/internal/traffic"
	"credence/internal/view"
)

// How much of a text, and of a capture, is looked at.
const (
	headBytes    = 1 << 20
	headMessages = 5000
)

// head is the start of a text, in whole lines where it has any.
type head struct {
	name  string
	text  []byte
	whole bool
}

func (h head) reader() io.Reader { return bytes.NewReader(h.text) }

func fromStart(file *io.SectionReader) io.Reader { return io.NewSectionReader(file, 0, file.Size()) }

// recognise returns a file's content, which may be known in spite of a fault.
func recognise(ctx context.Context, name string, file *io.SectionReader) (view.Dropped, error) {
	unknown := view.Dropped{Content: view.Unknown}
	_, magic, err := capture.Unpack(ctx, fromStart(file))
	switch {
	case err != nil:
		return unknown, fmt.Errorf("the file is damaged: %w", err)
	case capture.Is(magic):
		return recogniseCapture(ctx, name, file)
	case bytes.HasPrefix(magic, []byte("PK\x03\x04")):
		return recogniseZip(ctx, name, file)
	}
	text, err := io.ReadAll(io.LimitReader(textfile.Decode(ctx, fromStart(file)), headBytes+1))
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return unknown, errors.New("the file is cut off")
	case err != nil:
		return unknown, fmt.Errorf("the file is damaged: %w", err)
	case len(bytes.TrimSpace(text)) == 0:
		return unknown, errors.New("the file is empty")
	}
	h := head{name, text, len(text) <= headBytes}
	if end := bytes.LastIndexAny(text, "\r\n"); !h.whole && end > 0 {
		h.text = text[:end+1]
	}
	return h.recognise(ctx, file)
}

func (h head) recognise(ctx context.Context, file *io.SectionReader) (view.Dropped, error) {
	log, notLog := alertlog.Open(ctx, h.name, h.reader(), alertlog.Options{AssumeClock: true})
	if notLog == nil {
		defer log.Close()
		if log.Format() != "table" {
			return view.Dropped{Content: view.AlertLog, Detail: log.Format()}, nil
		}
		if h.holdsReadings(ctx) {
			return h.recogniseTable(ctx)
		}
		return view.Dropped{Content: view.AlertLog, Detail: "a table with a row for each alert"}, nil
	}
	if content := h.jsonContent(); content != view.Unknown {
		return checkJSON(ctx, h.name, content, file)
	}
	switch format, isHalf := netfile.Announced(h.text); {
	case isHalf:
		return view.Dropped{Content: view.HalfGraph, Detail: format}, nil
	case format != "" && !h.whole:
		return view.Dropped{Content: view.GraphFile, Detail: format}, nil
	case format != "":
		return readGraph(ctx, h.name, format, h.reader())
	}
	if table, err := h.recogniseTable(ctx); !errors.Is(err, errNoTable) {
		return table, err
	}
	if alertlog.Detect(ctx, h.reader()) == alertlog.Log {
		return view.Dropped{Content: view.UnclearLog, Detail: sentence(h.name, notLog)}, nil
	}
	// The reader of logs knows most about what else a file may be, though nobody claimed that this is a log.
	what, _, _ := strings.Cut(strings.Replace(notLog.Error(), "not an alert log but ", "", 1), "; expected alerts")
	return view.Dropped{Content: view.Unknown}, fmt.Errorf("%s. Credence reads alert logs, captures, tables, graphs and its own files", what)
}

func readGraph(ctx context.Context, name, format string, content io.Reader) (view.Dropped, error) {
	model, err := netfile.Read(ctx, netfile.File{Name: name, Content: content})
	if err != nil {
		return view.Dropped{Content: view.GraphFile, Detail: format}, err
	}
	return view.Dropped{Content: view.GraphFile, Detail: format + ", " + report.Count(len(model.Nodes), "node")}, nil
}

var errSeenEnough = errors.New("seen enough")

func recogniseCapture(ctx context.Context, name string, file *io.SectionReader) (view.Dropped, error) {
	var protocols []string
	var start int64
	seen := 0
	_, err := capture.ReadAll(ctx, name, fromStart(file), func(m *traffic.Message) error {
		start = cmp.Or(start, m.Time)
		if m.Role != traffic.Claim && m.Role != traffic.Packet && !slices.Contains(protocols, m.Protocol) {
			protocols = append(protocols, m.Protocol)
		}
		if seen++; seen == headMessages {
			return errSeenEnough
		}
		return nil
	})
	if err != nil && !errors.Is(err, errSeenEnough) {
		return view.Dropped{Content: view.Capture}, err
	}
	return view.Dropped{Content: view.Capture, Start: start, Detail: cmp.Or(strings.Join(protocols, ", "), "no industrial protocol at its start")}, nil
}

func recogniseZip(ctx context.Context, name string, file *io.SectionReader) (view.Dropped, error) {
	archive, err := zip.NewReader(file, file.Size())
	if err != nil {
		return view.Dropped{Content: view.Unknown}, errors.New("the zip file is damaged or cut off")
	}
	if run, isBundle, err := bundle.Peek(file, file.Size()); isBundle {
		return view.Dropped{Content: view.BundleFile, Detail: run}, err
	}
	if slices.ContainsFunc(archive.File, func(f *zip.File) bool { return f.Name == "xl/workbook.xml" }) {
		h, err := workbookHead(ctx, name, fromStart(file))
		if err != nil {
			return view.Dropped{Content: view.Unknown}, err
		}
		return h.recognise(ctx, file)
	}
	files, notDataset := testbedfile.SurveyZip(ctx, file, file.Size())
	if notDataset == nil {
		return view.Dropped{Content: view.DatasetZip, Detail: report.Count(files, "file")}, nil
	}
	if graph, err := readGraph(ctx, name, "MulVAL", fromStart(file)); err == nil {
		return graph, nil
	}
	return view.Dropped{Content: view.Unknown}, fmt.Errorf("%w; or unpack the zip, and drop its files", notDataset)
}

// sentence words a reader's error for a place that already names the file.
func sentence(name string, fault error) string {
	text := strings.TrimLeft(strings.TrimPrefix(fault.Error(), name), ":, ")
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(text[size:], ".") + "."
}
