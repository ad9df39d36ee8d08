// Package bundle carries a finished run to another server as one zip, and
// tells whether running it again gives the same numbers.
//
// The zip holds bundle.json, which describes the run and lists the hashes of
// the other files; trials.jsonl, a line for each trial; details.bin, the details
// that are large or not JSON, one after another; and inputs/SHA256.
package bundle

import (
	"encoding/json"
	"time"

	"credence/internal/db"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/tabular"
)

// Format rises when an older Credence would misread a bundle.
const Format = 2

// Limits on a bundle that is imported.
const (
	// MaxBytes bounds the zip, both packed and unpacked.
	MaxBytes = 32 << 30
	// maxFiles is well above the files of the largest data set.
	maxFiles        = 50_000
	maxHeaderBytes  = 16 << 20
	maxResultsBytes = 4 << 30
	maxTrialBytes   = 128 << 20
	maxTaskBytes    = 4 << 10
)

const (
	headerName   = "bundle.json"
	trialsName   = "trials.jsonl"
	detailsName  = "details.bin"
	inputsFolder = "inputs/"
)

// ErrTooLarge refuses a bundle past MaxBytes.
var ErrTooLarge = refusal.Errorf("a bundle may take at most %d GiB, packed or unpacked", MaxBytes>>30)

// Description is what every export says of its run.
type Description struct {
	Name           string           `json:"name"`
	Kind           string           `json:"kind"`
	KindVersion    int              `json:"kind_version"`
	ProductVersion string           `json:"product_version"`
	Spec           json.RawMessage  `json:"spec"`
	Notes          []string         `json:"notes,omitempty"`
	Simulated      bool             `json:"simulated"`
	Status         record.Status    `json:"status"`
	Trials         int              `json:"trials"`
	Started        time.Time        `json:"started"`
	Finished       time.Time        `json:"finished,omitzero"`
	Columns        []tabular.Column `json:"columns"`
}

// Describe returns a run's description.
func Describe(run record.Run) Description {
	return Description{
		Name: run.Name, Kind: run.Kind, KindVersion: run.KindVersion, ProductVersion: run.ProductVersion, Spec: run.Spec, Notes: run.Notes,
		Simulated: run.Simulated, Status: run.Status, Trials: run.Total, Started: run.Created.UTC(), Finished: run.Finished.UTC(), Columns: run.Columns,
	}
}

type header struct {
	Format int `json:"format"`
	Description
	TrialsSHA256 string `json:"trials_sha256"`
	// DetailsSHA256 is empty in format 1, which has no such file.
	DetailsSHA256 string `json:"details_sha256"`
	// Inputs are the hashes of the spec's inputs, and of the files that those name.
	Inputs []string `json:"inputs"`
}

// trial is one line of trials.jsonl.
type trial struct {
	db.StoredTrial
	Rows   [][]tabular.Cell `json:"rows,omitempty"`
	Detail json.RawMessage  `json:"detail,omitempty"`
	// DetailBytes is the size of a detail that is in details.bin.
	DetailBytes uint32 `json:"detail_bytes,omitempty"`
}
