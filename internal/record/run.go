// Package record declares what is stored about runs and the library, as plain data.
package record

import (
	"time"

	"credence/internal/tabular"
)

// Status is where a run stands. It moves among queued, running and paused, and
// from those to one of the three final states. A retry reopens a done or failed run.
type Status string

// The states of a run. It is failed only if every one of its trials failed.
const (
	Queued    Status = "queued"
	Running   Status = "running"
	Paused    Status = "paused"
	Done      Status = "done"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
)

// Final reports whether nothing more will happen to the run.
func (s Status) Final() bool { return s == Done || s == Failed || s == Cancelled }

// Run is one run of a spec.
type Run struct {
	ID             int64
	PublicID       string
	Name           string
	Kind           string
	KindVersion    int
	ProductVersion string
	Spec           []byte
	Columns        []tabular.Column
	Notes          []string
	Simulated      bool
	// OwnerID is who started the run, and Owner their present name.
	OwnerID int64
	Owner   string
	// Remarks and Tags are what users have written about the run.
	Remarks string
	Tags    []string
	// Binned runs are in no list, and can be restored.
	Binned bool
	// Imported runs came in a bundle, and their results never change.
	Imported bool
	// RerunOf is the public ID of the run that this one repeats, if any.
	RerunOf string
	// Exclusive trials run with no other trial beside them.
	Exclusive bool
	Status    Status
	// Done counts the trials that ended, of which Failed ended in an error.
	Total, Done, Failed int
	Created, Finished   time.Time
}

// Machine is a worker and its processor architecture.
type Machine struct {
	Worker, Architecture string
}

// Share is a read-only link to one run, or to the comparison of several.
type Share struct {
	ID int64 `json:"id"`
	// Runs are public IDs.
	Runs []string `json:"runs"`
	// Label says whom the link is for, and Maker is the present name of who made it.
	Label   string    `json:"label"`
	Maker   string    `json:"maker"`
	Created time.Time `json:"created"`
	Stopped string    `json:"stopped,omitempty" doc:"Why the link does not work for now"`
}
