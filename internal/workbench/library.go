// Package workbench keeps a library of attack graphs, and edits them.
package workbench

import (
	"context"
	"encoding/json"
	"io"
	"path"
	"strings"

	"credence/internal/bayes"
	"credence/internal/bayes/infer"
	"credence/internal/format/cve"
	"credence/internal/format/netfile"
	"credence/internal/library"
	"credence/internal/lists"
	"credence/internal/memo"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/view"
)

// Library holds named, versioned graphs, and the NVD files in which their CVEs are looked up.
type Library struct {
	shelves  *library.Service
	models   *memo.Cache[string, *bayes.Model]
	networks *memo.Cache[string, *infer.Network]
	// NVD publishes a feed a year, and all of them should stay read.
	databases *memo.Cache[string, *cve.Database]
}

// NewLibrary returns the library that holds graphs on a shelf.
func NewLibrary(shelves *library.Service) *Library {
	return &Library{shelves, memo.New[string, *bayes.Model](16), memo.New[string, *infer.Network](4), memo.New[string, *cve.Database](64)}
}

// Get returns a version of a graph, or for version 0 the latest.
func (l *Library) Get(ctx context.Context, id int64, version int) (graph view.Graph, err error) {
	versions, err := l.shelves.ItemVersions(ctx, record.GraphShelf, id)
	if err != nil {
		return graph, err
	}
	if graph.Latest = len(versions); version == 0 {
		version = graph.Latest
	}
	if version < 1 || version > graph.Latest {
		return graph, refusal.ErrNotFound
	}
	graph.Item = versions[graph.Latest-version]
	graph.Model, err = l.model(ctx, graph.SHA256)
	return graph, err
}

// Network returns a graph prepared for inference.
func (l *Library) Network(ctx context.Context, graph view.Graph) (*infer.Network, error) {
	return l.networks.Get(ctx, graph.SHA256, func(context.Context) (*infer.Network, error) { return infer.Compile(graph.Model) })
}

func (l *Library) model(ctx context.Context, hash string) (*bayes.Model, error) {
	return l.models.Get(ctx, hash, func(context.Context) (*bayes.Model, error) { return l.read(hash) })
}

func (l *Library) read(hash string) (model *bayes.Model, err error) {
	err = l.shelves.ReadJSON(hash, &model)
	return model, err
}

// Encode returns a function that writes a model as the library stores it, or refuses it.
func Encode(model *bayes.Model) func(io.Writer) error {
	return func(w io.Writer) error {
		if err := model.Validate(); err != nil {
			return refusal.Wrap(err)
		}
		return json.NewEncoder(w).Encode(model.Versioned())
	}
}

// Create adds a graph. The note says where it came from.
func (l *Library) Create(ctx context.Context, name, note string, model *bayes.Model) (record.Item, error) {
	return l.shelves.Create(ctx, library.Draft{Shelf: record.GraphShelf, Name: name, Note: note, Write: Encode(model)})
}

// Import names the graph after its file, unless it is given a name. Any assets,
// as NODE or NODE=VALUE, replace the file's.
func (l *Library) Import(ctx context.Context, name string, assets []string, files ...netfile.File) (record.Item, *bayes.Model, error) {
	model, err := netfile.Read(ctx, files...)
	if err == nil {
		err = nameAssets(model, assets)
	}
	if err != nil {
		return record.Item{}, nil, err
	}
	names := lists.Map(files, func(file netfile.File) string { return file.Name })
	draft := library.Draft{Shelf: record.GraphShelf, Name: name, Note: "Imported from " + strings.Join(names, " and "), Write: Encode(model)}
	switch unpacked := strings.TrimSuffix(names[0], ".gz"); {
	case strings.TrimSpace(name) != "":
	case len(files) > 1:
		draft.Name, draft.Numbered = "MulVAL graph", true
	default:
		draft.Name, draft.Numbered = strings.TrimSuffix(unpacked, path.Ext(unpacked)), true
	}
	item, err := l.shelves.Create(ctx, draft)
	return item, model, err
}

// Revise stores a changed copy of a graph, which must be its latest version, as the next.
func (l *Library) Revise(ctx context.Context, graph view.Graph, change Edit) (record.Item, error) {
	model, err := l.read(graph.SHA256)
	if err != nil {
		return record.Item{}, err
	}
	note, err := change(model)
	if err != nil {
		return record.Item{}, refusal.Wrap(err)
	}
	item, err := l.shelves.Revise(ctx, graph.Item, note, Encode(model))
	if refusal.CodeOf(err) == refusal.Conflict {
		err = refusal.Conflict.Errorf("the graph has changed since version %d; reload it to see how", graph.Version)
	}
	return item, err
}
