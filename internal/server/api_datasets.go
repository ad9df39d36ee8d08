package server

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"credence/internal/format/testbedfile"
	"credence/internal/record"
	"credence/internal/stale"
)

type apiDataset struct {
	LibraryItem
	Manifest   testbedfile.Manifest `json:"manifest"`
	Unreadable []string             `json:"unreadable,omitempty" doc:"What stops any run"`
	Unjudged   []string             `json:"unjudged,omitempty" doc:"What else stops an evaluation"`
}

type datasetImport struct {
	Raw
	Name string `query:"name" required:"true"`
}

type datasetRevision struct {
	Raw
	ID int64 `path:"item"`
}

type datasetRenaming struct {
	ID   int64  `path:"item"`
	Name string `query:"name" required:"true"`
}

func (p datasetPages) routeAPI(api huma.API) {
	const help = "Each file's path is the input of an upload."
	manifest := jsonOf[testbedfile.Manifest](api)
	register(api, call{Route: "POST datasets", ID: "create-dataset", Summary: "Create a data set", Help: help, Status: http.StatusCreated, Takes: manifest},
		func(ctx context.Context, in *datasetImport) (*reply[apiDataset], error) {
			item, err := p.sets.Import(ctx, in.Name, in.request.Body)
			return p.describe(ctx, item.ID, err)
		})
	register(api, call{Route: "GET datasets/{item}", ID: "get-dataset", Summary: "Get a data set, and what it still lacks"},
		func(ctx context.Context, in *itemPath) (*reply[apiDataset], error) {
			return p.describe(ctx, in.ID, nil)
		})
	register(api, call{Route: "PUT datasets/{item}", ID: "replace-dataset", Summary: "Store a data set's next version", Help: help, Takes: manifest},
		func(ctx context.Context, in *datasetRevision) (*reply[apiDataset], error) {
			return p.describe(ctx, in.ID, p.sets.Replace(ctx, in.ID, in.request.Body))
		})
	register(api, call{Route: "PATCH datasets/{item}", ID: "rename-dataset", Summary: "Rename a data set"},
		func(ctx context.Context, in *datasetRenaming) (*reply[apiDataset], error) {
			return p.describe(ctx, in.ID, p.library.Rename(ctx, record.DatasetShelf, in.ID, stale.Edit[stale.Name]{Sent: stale.Name{Name: in.Name}}))
		})
}

// describe answers with a data set, unless a change to it failed.
func (p datasetPages) describe(ctx context.Context, id int64, failure error) (*reply[apiDataset], error) {
	if failure != nil {
		return nil, failure
	}
	review, err := p.sets.Review(ctx, id)
	return replyWith(apiDataset{libraryItemOf(review.Item), review.Manifest, review.Unreadable, review.Unjudged}, err)
}
