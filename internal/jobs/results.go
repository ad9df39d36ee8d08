package jobs

import (
	"context"
	"encoding/json"

	"credence/internal/blob"
	"credence/internal/db"
	"credence/internal/experiment"
	"credence/internal/record"
)

// Results returns what a run has produced so far. Its details are read when
// asked for, under ctx.
func (r *Runner) Results(ctx context.Context, run record.Run) (experiment.Results, error) {
	table, err := r.DB.Results(ctx, run)
	return experiment.Results{Table: table, Env: r.env(), Detail: func(trial int) ([]byte, error) {
		detail, err := r.DB.Detail(ctx, db.TrialKey{Experiment: run.ID, Number: trial})
		if err != nil || detail.BlobHash == "" {
			return detail.Content, err
		}
		outcome, err := readOutcome(r.Blobs, nil, detail.BlobHash)
		return outcome.Detail, err
	}}, err
}

// readOutcome decodes an outcome that is inline or, if there is a hash, a blob.
func readOutcome(blobs *blob.Store, encoded []byte, hash string) (outcome experiment.Outcome, err error) {
	if hash != "" {
		err = blobs.ReadJSON(hash, &outcome)
	} else {
		err = json.Unmarshal(encoded, &outcome)
	}
	return outcome, err
}
