// Package netfile reads and writes the files that hold Bayesian networks and
// attack graphs: BIF, XMLBIF, MulVAL's output, edge lists and the product's JSON.
package netfile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"credence/internal/bayes"
	"credence/internal/format/textfile"
	"credence/internal/halt"
	"credence/internal/refusal"
)

// MaxBytes limits the size of a file, after unpacking.
const MaxBytes = 32 << 20

// Probabilities that stand in for those that a file lacks. The first two are
// the generator's: its entry probability, and its mean CVSS score, rounded.
const (
	assumedEntry   = 0.8
	assumedExploit = 0.6
	assumedStep    = 0.9
)

// File is a user's file. Its Name serves only to name it in errors.
type File struct {
	Name    string
	Content io.Reader
}

type format int

const (
	edgeList format = iota
	bif
	xmlGraph
	productJSON
	mulvalVertices
	mulvalArcs
	zipArchive
)

// signatures tell a format from the start of a file; the rest are edge lists.
var signatures = []struct {
	format format
	start  *regexp.Regexp
}{
	{zipArchive, regexp.MustCompile(`^PK\x03\x04`)},
	{productJSON, regexp.MustCompile(`^\s*\{`)},
	{xmlGraph, regexp.MustCompile(`^\s*<[?!\pL]`)},
	{mulvalVertices, regexp.MustCompile(`(?i)^[\s,;]*"?\d+"?[,;\t][^\r\n]*[,;\t] *"?(OR|AND|LEAF)\b`)},
	{mulvalArcs, regexp.MustCompile(`^[\s,;]*"?\d+"?[,;\t] *"?\d+"?[,;\t] *"?-1\b`)},
	{bif, regexp.MustCompile(`(?i)^(\s|//[^\n]*\n|/\*(?s:.*?)\*/)*(network|variable)\b[^{,;\r\n]*\s*\{`)},
}

// document is an unpacked file.
type document struct {
	ctx    context.Context
	name   string
	data   []byte
	format format
}

func load(ctx context.Context, file File) (document, error) {
	data, err := io.ReadAll(textfile.Guard(ctx, textfile.Decode(ctx, file.Content), MaxBytes))
	d := document{ctx: ctx, name: file.Name, data: data}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return d, d.errorf(0, "the file is cut off")
	}
	if err != nil {
		return d, d.errorf(0, "%w", err)
	}
	d.format = formatOf(data)
	return d, nil
}

func formatOf(text []byte) format {
	for _, signature := range signatures {
		if signature.start.Match(text[:min(len(text), 64<<10)]) {
			return signature.format
		}
	}
	return edgeList
}

// Announced names the format that the start of a text shows, if it is neither JSON nor a list of edges.
// MulVAL's two tables are each half a graph.
func Announced(head []byte) (name string, isHalf bool) {
	f := formatOf(head)
	names := map[format]string{bif: "BIF", xmlGraph: "XML", mulvalVertices: "MulVAL's vertices", mulvalArcs: "MulVAL's arcs"}
	return names[f], f == mulvalVertices || f == mulvalArcs
}

func (d document) errorf(line int, format string, args ...any) error {
	return textfile.Errorf(d.name, line, format, args...)
}

// reader reads the data until the context ends.
func (d document) reader() io.Reader { return textfile.Guard(d.ctx, bytes.NewReader(d.data), MaxBytes) }

// lineAt returns the line of the byte at offset.
func (d document) lineAt(offset int) int {
	return 1 + bytes.Count(d.data[:min(offset, len(d.data))], []byte("\n"))
}

// Read returns the valid model that the files hold, and tells their format by
// their content, gzipped or not. It takes one file, or MulVAL's VERTICES.CSV and
// ARCS.CSV in either order, with or without its AttackGraph.xml.
func Read(ctx context.Context, files ...File) (*bayes.Model, error) {
	if len(files) == 0 || len(files) > len(mulvalFiles) {
		return nil, errFileCount
	}
	return parseAll(ctx, files, load)
}

type loader[T any] func(context.Context, T) (document, error)

func parseAll[T any](ctx context.Context, files []T, load loader[T]) (_ *bayes.Model, err error) {
	documents := make([]document, len(files))
	for i, file := range files {
		if documents[i], err = load(ctx, file); err != nil {
			return nil, err
		}
	}
	return parse(documents...)
}

var errFileCount = refusal.Errorf("give one graph file, or MulVAL's VERTICES.CSV and ARCS.CSV together")

func parse(documents ...document) (model *bayes.Model, err error) {
	defer halt.Catch(&err)
	find := func(f format) int {
		return slices.IndexFunc(documents, func(d document) bool { return d.format == f })
	}
	vertices, arcs, d := find(mulvalVertices), find(mulvalArcs), documents[0]
	switch {
	case vertices >= 0 && arcs >= 0 && (len(documents) == 2 || find(xmlGraph) >= 0):
		d = documents[vertices]
		model, err = readMulvalCSV(d, documents[arcs])
	case len(documents) > 1:
		err = errFileCount
	default:
		model, err = d.read()
	}
	if err = cmp.Or(d.ctx.Err(), err); err != nil {
		return nil, err
	}
	if len(model.Nodes) == 0 && d.format != productJSON {
		return nil, d.errorf(0, "the file holds no nodes")
	}
	if err := model.Validate(); err != nil {
		return nil, d.errorf(0, "%w", err)
	}
	return model, nil
}

func (d document) read() (*bayes.Model, error) {
	switch d.format {
	case bif:
		return readBIF(d)
	case xmlGraph:
		return readXML(d)
	case productJSON:
		return readJSON(d)
	case zipArchive:
		return readZip(d)
	case mulvalVertices:
		return nil, d.errorf(0, "these are MulVAL's vertices; give its ARCS.CSV with them")
	case mulvalArcs:
		return nil, d.errorf(0, "these are MulVAL's arcs; give its VERTICES.CSV with them")
	default:
		return readEdgeList(d)
	}
}

// Open reads the model at path, as Read does. The path may also be a folder of
// MulVAL's output, or one of its two CSV files with the other beside it.
func Open(ctx context.Context, path string) (*bayes.Model, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		paths, err := pathsIn(path)
		if err != nil {
			return nil, err
		}
		return readOutput(ctx, path, "folder", paths, loadPath)
	}
	d, err := loadPath(ctx, path)
	if err != nil {
		return nil, err
	}
	if half, isHalf := map[format]string{mulvalVertices: arcsFile, mulvalArcs: verticesFile}[d.format]; isHalf {
		if paths, _ := pathsIn(filepath.Dir(path)); paths[half] != "" {
			other, err := loadPath(ctx, paths[half])
			if err != nil {
				return nil, err
			}
			return parse(d, other)
		}
	}
	return parse(d)
}

// readOutput reads MulVAL's output among the files of a folder or zip, which are keyed by plainName.
func readOutput[T comparable](ctx context.Context, name, what string, files map[string]T, load loader[T]) (*bayes.Model, error) {
	var absent T
	for _, chosen := range [][]T{{files[verticesFile], files[arcsFile]}, {files[xmlFile]}} {
		if !slices.Contains(chosen, absent) {
			return parseAll(ctx, chosen, load)
		}
	}
	return nil, textfile.Errorf(name, 0, "the %s holds neither MulVAL's AttackGraph.xml nor its VERTICES.CSV and ARCS.CSV", what)
}

// The names of MulVAL's files, as plainName spells them.
const (
	verticesFile = "vertices.csv"
	arcsFile     = "arcs.csv"
	xmlFile      = "attackgraph.xml"
)

var mulvalFiles = []string{verticesFile, arcsFile, xmlFile}

func plainName(path string) string {
	return strings.TrimSuffix(strings.ToLower(filepath.Base(path)), ".gz")
}

// pathsIn returns the paths in a folder by their plainName.
func pathsIn(folder string) (map[string]string, error) {
	entries, err := os.ReadDir(folder)
	paths := map[string]string{}
	for _, entry := range slices.Backward(entries) {
		paths[plainName(entry.Name())] = filepath.Join(folder, entry.Name())
	}
	return paths, err
}

func loadPath(ctx context.Context, path string) (document, error) {
	file, err := os.Open(path)
	if err != nil {
		return document{}, err
	}
	defer file.Close()
	return load(ctx, File{path, file})
}
