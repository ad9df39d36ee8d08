package cve

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"credence/internal/format/textfile"
)

// Limits on an NVD file, beside textfile.MaxBytes.
const (
	maxRecords     = 2_000_000
	maxRecordBytes = 64 << 20
)

// Database holds the ratings of an NVD file.
type Database struct {
	name string
	// ratings holds a zero Rating for a CVE that has no score.
	ratings map[string]Rating
}

// Len returns the number of CVEs, with or without a score.
func (d *Database) Len() int { return len(d.ratings) }

func (d *Database) rating(id string) (Rating, error) {
	if d == nil {
		return Rating{}, fmt.Errorf("to look up %s, upload an NVD file that lists it; or type its CVSS score or vector", id)
	}
	rating, listed := d.ratings[id]
	switch {
	case !listed:
		return Rating{}, fmt.Errorf("%s is not in %s; upload an NVD file that lists it, or type its CVSS score or vector", id, d.name)
	case rating.CVE == "":
		return Rating{}, fmt.Errorf("%s has no CVSS score in %s; type a score or a vector", id, d.name)
	}
	return rating, nil
}

type metric struct {
	Type string `json:"type"`
	Data struct {
		Vector string   `json:"vectorString"`
		Score  *float64 `json:"baseScore"`
	} `json:"cvssData"`
}

type record struct {
	ID      string `json:"id"`
	Metrics struct {
		V40 []metric `json:"cvssMetricV40"`
		V31 []metric `json:"cvssMetricV31"`
		V30 []metric `json:"cvssMetricV30"`
		V2  []metric `json:"cvssMetricV2"`
	} `json:"metrics"`
}

func (r record) rating() Rating {
	metrics := slices.DeleteFunc(slices.Concat(r.Metrics.V40, r.Metrics.V31, r.Metrics.V30, r.Metrics.V2), func(m metric) bool {
		return m.Data.Score == nil || !isScore(*m.Data.Score)
	})
	if len(metrics) == 0 {
		return Rating{}
	}
	best := metrics[max(slices.IndexFunc(metrics, func(m metric) bool { return m.Type == "Primary" }), 0)]
	return Rating{probability(*best.Data.Score), best.Data.Vector, r.ID}
}

var errNotNVD = errors.New(`expected the JSON of NVD's API 2.0, with a list of "vulnerabilities" that each have a "cve" with an "id"`)

// ReadNVD reads a response or a feed of NVD's CVE API 2.0, or several one after
// another, gzipped or not, a record at a time. A CVE gets the base score of its
// Primary rating in the newest CVSS version that has one; without a Primary
// rating, that of its first rating in the newest version. Errors call the file name.
func ReadNVD(ctx context.Context, name string, r io.Reader) (*Database, error) {
	source := &io.LimitedReader{R: textfile.Decode(ctx, r)}
	reader := nvdReader{jsontext.NewDecoder(source, jsontext.AllowInvalidUTF8(true)), source, &Database{name, map[string]Rating{}}}
	var err error
	for err == nil {
		err = reader.page()
	}
	_, isMistyped := errors.AsType[*json.SemanticError](err)
	fault, isMalformed := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case source.N == 0:
		err = fmt.Errorf("a record is larger than the limit of %d MiB", maxRecordBytes>>20)
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = errors.New("the file is cut off")
	case isMalformed:
		err = fmt.Errorf("this is not valid JSON at byte %d: %w", fault.ByteOffset, fault.Err)
	case errors.Is(err, io.EOF) && reader.database.Len() > 0:
		return reader.database, nil
	case isMistyped, errors.Is(err, io.EOF):
		err = errNotNVD
	}
	return nil, textfile.Errorf(name, 0, "%w", err)
}

type nvdReader struct {
	*jsontext.Decoder
	// source is refilled for each record, which bounds the decoder's buffer.
	source   *io.LimitedReader
	database *Database
}

// within reads an object or an array, calling each until it closes.
func (r nvdReader) within(opener, closer jsontext.Kind, each func() error) error {
	r.source.N = maxRecordBytes
	token, err := r.ReadToken()
	if err == nil && token.Kind() != opener {
		return errNotNVD
	}
	for err == nil && r.PeekKind() != closer {
		r.source.N = maxRecordBytes
		err = each()
	}
	if err == nil {
		_, err = r.ReadToken()
	}
	return err
}

func (r nvdReader) page() error {
	return r.within('{', '}', func() error {
		key, err := r.ReadToken()
		if err != nil {
			return err
		}
		if key.String() == "CVE_Items" {
			return fmt.Errorf("this is NVD's retired feed 1.1; %w", errNotNVD)
		}
		if key.String() != "vulnerabilities" {
			return r.SkipValue()
		}
		return r.within('[', ']', r.record)
	})
}

func (r nvdReader) record() error {
	var item struct {
		CVE record `json:"cve"`
	}
	if err := json.UnmarshalDecode(r.Decoder, &item); err != nil {
		return err
	}
	if item.CVE.ID = strings.ToUpper(item.CVE.ID); item.CVE.ID == "" {
		return errNotNVD
	}
	if r.database.Len() == maxRecords {
		return fmt.Errorf("the file has more than the limit of %d CVEs", maxRecords)
	}
	r.database.ratings[item.CVE.ID] = item.CVE.rating()
	return nil
}
