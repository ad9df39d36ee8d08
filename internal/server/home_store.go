package server

import (
	"context"
	"io"
	"path"

	"credence/internal/format/netfile"
	"credence/internal/format/testbedfile"
	"credence/internal/intake"
	"credence/internal/view"
	"credence/web/templates"
)

// store adds an offer's files to the library or the runs, and returns the page that shows them.
func (p homePages) store(ctx context.Context, offer view.DropOffer, all []view.Dropped) (page string, err error) {
	first := offer.Files[0]
	switch offer.Action {
	case view.ImportGraph:
		return p.importGraph(ctx, offer.Files)
	case view.MakeDataset:
		manifest, err := p.intake.ManifestOf(ctx, offer.Files)
		if err != nil {
			return "", err
		}
		return p.importDataset(ctx, intake.Stem(first), manifest)
	case view.ImportManifest:
		manifest, err := p.intake.Resolve(first, all)
		if err != nil {
			return "", err
		}
		if folder := path.Dir(first.Name); folder != "." {
			first.Name = folder
		}
		return p.importDataset(ctx, intake.Stem(first), manifest)
	case view.SaveDetector:
		return "detectors", p.intake.SaveDetector(ctx, first)
	}
	for _, file := range offer.Files {
		err := p.intake.Read(file, func(content io.Reader) (err error) {
			page, err = p.storeContent(ctx, offer.Action, file, content)
			return err
		})
		if err != nil {
			return "", err
		}
	}
	return page, nil
}

func (p homePages) storeContent(ctx context.Context, action view.Action, file view.Dropped, content io.Reader) (page string, _ error) {
	switch action {
	case view.ImportBundle:
		run, err := p.runs.Import(ctx, content, file.Size)
		return templates.RunPath(run.PublicID), err
	case view.MakeTableDataset:
		item, err := p.sets.CreateTable(ctx, path.Base(file.Name), content)
		return templates.DatasetPath(item), err
	default:
		return "graphs", p.graphs.AddNVD(ctx, path.Base(file.Name), content)
	}
}

func (p homePages) importGraph(ctx context.Context, files []view.Dropped) (page string, _ error) {
	var opened []netfile.File
	for _, file := range files {
		content, err := p.library.Open(file.SHA256)
		if err != nil {
			return "", err
		}
		defer content.Close()
		opened = append(opened, netfile.File{Name: path.Base(file.Name), Content: content})
	}
	item, model, err := p.graphs.Import(ctx, "", nil, opened...)
	if err != nil {
		return "", err
	}
	return pageAfterImport(item, model), nil
}

func (p homePages) importDataset(ctx context.Context, name string, manifest testbedfile.Manifest) (page string, _ error) {
	item, err := p.sets.ImportNumbered(ctx, name, manifest)
	return templates.DatasetPath(item), err
}
