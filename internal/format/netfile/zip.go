package netfile

import (
	"archive/zip"
	"bytes"
	"context"
	"slices"

	"credence/internal/bayes"
)

// readZip reads an archive of MulVAL's output, or a workbook of edges.
func readZip(d document) (*bayes.Model, error) {
	archive, err := zip.NewReader(bytes.NewReader(d.data), int64(len(d.data)))
	if err != nil {
		return nil, d.errorf(0, "the zip file is damaged or cut off")
	}
	members := map[string]*zip.File{}
	for _, member := range archive.File {
		switch name := plainName(member.Name); {
		case member.Name == "xl/workbook.xml":
			return readEdgeList(d)
		case members[name] != nil:
			return nil, d.errorf(0, "the zip file holds several graphs, %.80q and %.80q; give one", members[name].Name, member.Name)
		case slices.Contains(mulvalFiles, name):
			members[name] = member
		}
	}
	return readOutput(d.ctx, d.name, "zip file", members, d.unzip)
}

func (d document) unzip(ctx context.Context, member *zip.File) (document, error) {
	content, err := member.Open()
	if err != nil {
		return document{}, d.errorf(0, "%w", err)
	}
	defer content.Close()
	inner, err := load(ctx, File{d.name + "/" + member.Name, content})
	if err == nil && inner.format == zipArchive {
		err = inner.errorf(0, "a zip file within a zip file is not read")
	}
	return inner, err
}
