package netfile

import (
	"archive/zip"
	"bytes"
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
	chosen := []*zip.File{members[verticesFile], members[arcsFile]}
	if slices.Contains(chosen, nil) {
		chosen = []*zip.File{members[xmlFile]}
	}
	if chosen[0] == nil {
		return nil, d.errorf(0, "the zip file holds neither MulVAL's AttackGraph.xml nor its VERTICES.CSV and ARCS.CSV")
	}
	documents := make([]document, len(chosen))
	for i, member := range chosen {
		if documents[i], err = d.unzip(member); err != nil {
			return nil, err
		}
	}
	return parse(documents)
}

func (d document) unzip(member *zip.File) (document, error) {
	content, err := member.Open()
	if err != nil {
		return document{}, d.errorf(0, "%w", err)
	}
	defer content.Close()
	inner, err := load(d.ctx, File{d.name + "/" + member.Name, content})
	if err == nil && inner.format == zipArchive {
		err = inner.errorf(0, "a zip file within a zip file is not read")
	}
	return inner, err
}
