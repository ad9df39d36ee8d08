package view

// Worker is a machine that runs trials.
type Worker struct {
	Name         string  `json:"name"`
	Version      string  `json:"version"`
	Architecture string  `json:"architecture"`
	Slots        int     `json:"slots"`
	Running      []Trial `json:"running"`
	Finished     int     `json:"finished"`
}

// Trial is one of a run's trials.
type Trial struct {
	RunID   string `json:"experiment"`
	RunName string `json:"-"`
	Number  int    `json:"number"`
}
