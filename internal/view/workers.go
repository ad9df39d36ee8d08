package view

import "credence/internal/record"

// Worker is a machine that runs trials.
type Worker struct {
	Name, Version, Architecture string
	Slots, Finished             int
	Running                     []Trial
}

// Trial is one of a run's trials.
type Trial struct {
	Run    record.Run
	Number int
}
