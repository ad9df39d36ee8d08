// Package view declares what services give to pages, as plain data.
package view

import (
	"credence/internal/experiment"
	"credence/internal/record"
	"credence/internal/report"
)

// RunReport is all that a run's page shows.
type RunReport struct {
	record.Run
	// Shelf is where the run puts what it makes, if it makes something.
	KindTitle, Shelf string
	// Made is what it put there, while that is in the library.
	Made   record.Item
	Report report.Page
	// Trials has no rows but those in TrialsShown.
	Trials      report.Table
	TrialsShown report.Excerpt
	// FirstError is that of the first trial that failed.
	FirstError string
	Machines   []record.Machine
	Inputs     []experiment.Input
	SpecJSON   string
	Provenance Provenance
	// Stalled means that the server cannot store results just now.
	Stalled bool
	// NoWorker means that nothing is there to run its trials.
	NoWorker bool
	// Lacking is a method that some of its trials wait for, as no worker has it.
	Lacking string
	// Agreement is set on a finished rerun.
	Agreement *Agreement
}

// Provenance is what an author needs to describe a run in a paper. All of it is plain text.
type Provenance struct {
	Release, Commit, Methods, BibTeX string
}

// Agreement says how a rerun's results stand to the original's.
type Agreement struct {
	// Compared counts the trials that succeeded in the original, and Different
	// those of them that the rerun did not repeat exactly.
	Compared  int `json:"compared_trials"`
	Different int `json:"different_trials"`
	// First describes the first difference.
	First    string `json:"first_difference,omitempty"`
	Original string `json:"original" doc:"The id of the run that this one repeats"`
	// Same means that there was something to compare, and all of it agreed.
	Same    bool   `json:"same"`
	Verdict string `json:"verdict"`
}

// Worker is a machine that runs trials.
type Worker struct {
	Name         string   `json:"name"`
	Version      string   `json:"version"`
	Architecture string   `json:"architecture"`
	Slots        int      `json:"slots"`
	Running      []Trial  `json:"running"`
	Finished     int      `json:"finished"`
	Methods      []string `json:"methods,omitempty" doc:"The users' own that it has"`
}

// Trial is one of a run's trials.
type Trial struct {
	RunID   string `json:"experiment"`
	RunName string `json:"-"`
	Number  int    `json:"number"`
}
