// Package workbench keeps a library of attack graphs, and edits them.
package workbench

import (
	"context"
	"encoding/json"
	"io"

	"credence/internal/bayes"
	"credence/internal/bayes/infer"
	"credence/internal/blob"
	"credence/internal/db"
	"credence/internal/memo"
	"credence/internal/person"
	"credence/internal/record"
	"credence/internal/refusal"
)

// Shelf is the library's shelf of graphs, whose blobs are bayes.Model's JSON.
const Shelf = "graphs"

// Graph is one version of a named graph. Its model is shared: never change it.
type Graph struct {
	record.Item
	Model *bayes.Model
	// Latest is the graph's newest version.
	Latest int
}

// Library holds named, versioned graphs.
type Library struct {
	DB       *db.DB
	Blobs    *blob.Store
	models   *memo.Cache[string, *bayes.Model]
	networks *memo.Cache[string, *infer.Network]
}

// NewLibrary returns the library that a database and its blobs hold.
func NewLibrary(database *db.DB, blobs *blob.Store) *Library {
	return &Library{DB: database, Blobs: blobs, models: memo.New[string, *bayes.Model](16), networks: memo.New[string, *infer.Network](4)}
}

// Get returns a version of a graph, or for version 0 the latest.
func (l *Library) Get(ctx context.Context, id int64, version int) (graph Graph, err error) {
	versions, err := l.DB.ItemVersions(ctx, Shelf, id)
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
func (l *Library) Network(ctx context.Context, graph Graph) (*infer.Network, error) {
	return l.networks.Get(ctx, graph.SHA256, func(context.Context) (*infer.Network, error) { return infer.Compile(graph.Model) })
}

func (l *Library) model(ctx context.Context, hash string) (*bayes.Model, error) {
	return l.models.Get(ctx, hash, func(context.Context) (*bayes.Model, error) { return l.read(hash) })
}

func (l *Library) read(hash string) (model *bayes.Model, err error) {
	err = l.Blobs.ReadJSON(hash, &model)
	return model, err
}

func (l *Library) store(model *bayes.Model) (string, error) {
	if err := model.Validate(); err != nil {
		return "", refusal.Wrap(err)
	}
	return l.Blobs.Put(func(w io.Writer) error { return json.NewEncoder(w).Encode(model) })
}

// Create adds a graph. The note says where it came from.
func (l *Library) Create(ctx context.Context, name, note string, model *bayes.Model) (record.Item, error) {
	hash, err := l.store(model)
	if err != nil {
		return record.Item{}, err
	}
	return l.DB.CreateItem(ctx, record.Item{Shelf: Shelf, Name: name, SHA256: hash, Note: note, AuthorID: person.Of(ctx).ID})
}

// Revise stores a changed copy of a graph, which must be its latest version, as
// the next. The change returns a note that says what it did.
func (l *Library) Revise(ctx context.Context, graph Graph, change func(*bayes.Model) (note string, err error)) (record.Item, error) {
	model, err := l.read(graph.SHA256)
	if err != nil {
		return record.Item{}, err
	}
	note, err := change(model)
	if err != nil {
		return record.Item{}, refusal.Wrap(err)
	}
	hash, err := l.store(model)
	if err != nil {
		return record.Item{}, err
	}
	graph.AuthorID = person.Of(ctx).ID
	return l.DB.ReviseItem(ctx, graph.Item, hash, note)
}
