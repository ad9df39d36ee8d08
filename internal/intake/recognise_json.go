package intake

import (
	"context"
	"encoding/json"
	"io"
	"slices"

	"credence/internal/detect"
	"credence/internal/format/testbedfile"
	"credence/internal/pipelines"
	"credence/internal/report"
	"credence/internal/view"
)

// maxCheckedBytes bounds the JSON that is read whole. A larger file's faults show when it is used.
const maxCheckedBytes = 8 << 20

// jsonKeys picks a reader by a key of the outer object, so that a fault is told by the reader that the file was meant for.
var jsonKeys = []struct {
	key     string
	content view.Content
}{
	{"kind", view.SpecFile},
	{"fuse", view.DetectorFile},
	{"scenarios", view.ManifestFile},
	{"table", view.ManifestFile},
	{"nodes", view.GraphFile},
	{"vulnerabilities", view.NVDFile},
}

func (h head) jsonContent() view.Content {
	decoder := json.NewDecoder(h.reader())
	if opener, _ := decoder.Token(); opener != json.Delim('{') {
		return view.Unknown
	}
	var keys []string
	for more := true; more; more = decoder.Decode(new(json.RawMessage)) == nil {
		token, _ := decoder.Token()
		key, isKey := token.(string)
		if !isKey {
			break
		}
		keys = append(keys, key)
	}
	for _, known := range jsonKeys {
		if slices.Contains(keys, known.key) {
			return known.content
		}
	}
	return view.Unknown
}

func checkJSON(ctx context.Context, name string, content view.Content, file *io.SectionReader) (view.Dropped, error) {
	found := view.Dropped{Content: content}
	if file.Size() > maxCheckedBytes {
		return found, nil
	}
	switch content {
	case view.GraphFile:
		return readGraph(ctx, name, "Credence's JSON", fromStart(file))
	case view.SpecFile:
		spec, err := pipelines.Parse(fromStart(file))
		if err != nil {
			return found, err
		}
		found.Detail = spec.Kind().Title
	case view.DetectorFile:
		detector, err := detect.Read(fromStart(file))
		if err != nil {
			return found, err
		}
		found.Detail = detectorDetail(detector)
	case view.ManifestFile:
		manifest, err := readManifest(fromStart(file))
		if err != nil {
			return found, err
		}
		found.Detail = "a data set of " + report.Count(len(manifest.Files()), "file")
	}
	return found, nil
}

func detectorDetail(detector *detect.Detector) string {
	if detector.Baseline != nil {
		return "a baseline of normal operation"
	}
	return "trained on " + report.Count(len(detector.Sources), "source")
}

func readManifest(r io.Reader) (testbedfile.Manifest, error) {
	text, err := io.ReadAll(io.LimitReader(r, testbedfile.MaxManifestBytes+1))
	if err != nil {
		return testbedfile.Manifest{}, err
	}
	return testbedfile.ParseManifest(text)
}
