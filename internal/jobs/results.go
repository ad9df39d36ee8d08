package jobs

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"strings"

	"credence/internal/blob"
	"credence/internal/db"
	"credence/internal/experiment"
	"credence/internal/record"
	"credence/internal/tabular"
)

// outcomeHead opens an encoded outcome, as JSON. The detail's bytes follow it.
type outcomeHead struct {
	Rows  [][]tabular.Cell `json:"rows"`
	Error string           `json:"error,omitempty"`
	// Detail is set only in the blobs of the first release, where nothing follows.
	Detail json.RawMessage `json:"detail,omitempty"`
}

func encodeOutcome(outcome experiment.Outcome) []byte {
	return append(encode(outcomeHead{Rows: outcome.Rows, Error: outcome.Error}), outcome.Detail...)
}

// openOutcome reads the head of an outcome, and leaves its detail where it is.
func openOutcome(encoded *io.SectionReader) (head outcomeHead, detail *io.SectionReader, err error) {
	decoder := json.NewDecoder(encoded)
	if err := decoder.Decode(&head); err != nil || head.Detail != nil {
		return head, experiment.InMemory(head.Detail), err
	}
	return head, io.NewSectionReader(encoded, decoder.InputOffset(), encoded.Size()-decoder.InputOffset()), nil
}

func openStoredOutcome(blobs *blob.Store, hash string) (outcomeHead, *io.SectionReader, error) {
	path, err := blobs.Path(hash)
	if err != nil {
		return outcomeHead{}, nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return outcomeHead{}, nil, err
	}
	return openOutcome(io.NewSectionReader(fileAt(path), 0, info.Size()))
}

// fileAt opens its file for each read, so that nobody has to close it.
type fileAt string

func (path fileAt) ReadAt(p []byte, offset int64) (int, error) {
	file, err := os.Open(string(path))
	if err != nil {
		return 0, err
	}
	defer file.Close()
	return file.ReadAt(p, offset)
}

// KeepDetail readies the next size bytes of content to be stored as a trial's detail.
func KeepDetail(ctx context.Context, blobs *blob.Store, content io.Reader, size int64) (detail db.Detail, err error) {
	if size <= MaxInlineOutcome {
		detail.Content = make([]byte, size)
		_, err = io.ReadFull(content, detail.Content)
		return detail, err
	}
	const emptyHead = "{}"
	detail.BlobHash, err = blobs.Put(ctx, func(w io.Writer) error {
		_, err := io.CopyN(w, io.MultiReader(strings.NewReader(emptyHead), content), int64(len(emptyHead))+size)
		return err
	})
	return detail, err
}

// Results returns what a run has produced so far.
func (r *Runner) Results(ctx context.Context, run record.Run) (experiment.Results, error) {
	frame, err := r.frameOf(ctx, run)
	if err != nil {
		return experiment.Results{}, err
	}
	// Each state of a frame has series of its own.
	derived, err := r.derived.Get(ctx, &frame.Series[0], func(context.Context) (*experiment.Derived, error) { return &experiment.Derived{}, nil })
	return experiment.Results{Frame: frame, Derived: derived, Env: r.Env(), Detail: func(ctx context.Context, trial int) (*io.SectionReader, error) {
		stored, err := r.DB.Detail(ctx, db.TrialKey{Experiment: run.ID, Number: trial})
		if err != nil {
			return nil, err
		}
		return r.openDetail(stored)
	}}, err
}

func (c Config) openDetail(stored db.Detail) (*io.SectionReader, error) {
	if stored.BlobHash == "" {
		return experiment.InMemory(stored.Content), nil
	}
	_, detail, err := openStoredOutcome(c.Blobs, stored.BlobHash)
	return detail, err
}
