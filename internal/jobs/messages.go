package jobs

import (
	"encoding/json"
	"fmt"
	"time"

	"credence/internal/db"
	"credence/internal/experiment"
)

const (
	streamName      = "TRIALS"
	trialSubjects   = "credence.trial.*.*"
	resultSubject   = "credence.result"
	previewSubject  = "credence.preview"
	greetingSubject = "credence.greeting"
	farewellSubject = "credence.farewell"
	cancelSubject   = "credence.cancel"
	// lostSubject carries the advisory that a trial's worker fell silent.
	lostSubject = "$JS.EVENT.ADVISORY.CONSUMER.MAX_DELIVERIES." + streamName + ".*"

	serverUser, workerUser = "server", "worker"
	// workerInbox prefixes the only subjects on which workers get replies.
	workerInbox = "_WORKER"

	maxAttempts = 3
	// ackWait is how long a worker may be silent, and heartbeat how often it
	// speaks.
	ackWait        = 5 * time.Second
	heartbeat      = 500 * time.Millisecond
	resultPatience = 30 * time.Second
	restAfter      = 30 * time.Second
	previewPause   = 100 * time.Millisecond
	// maxMessageBytes has room for any spec and its task.
	maxMessageBytes = experiment.MaxEscapedSpecBytes + 1<<20
	// MaxInlineOutcome is the most that travels in a message, and is stored in SQLite.
	MaxInlineOutcome = 512 << 10
)

func trialSubject(experiment int64, queue string) string {
	return fmt.Sprint("credence.trial.", experiment, ".", queue)
}

// assignment asks a worker to run a trial.
type assignment struct {
	Trial db.TrialKey     `json:"trial"`
	Spec  json.RawMessage `json:"spec"`
	Task  json.RawMessage `json:"task"`
	// Siblings is the number of trials that may share the worker's threads.
	Siblings int `json:"siblings"`
}

// result is a worker's answer. A large outcome travels as a blob.
type result struct {
	Trial        db.TrialKey   `json:"trial"`
	Worker       string        `json:"worker"`
	Architecture string        `json:"architecture"`
	Took         time.Duration `json:"took"`
	Outcome      []byte        `json:"outcome,omitempty"`
	OutcomeHash  string        `json:"outcome_hash,omitempty"`
}

// farewell is the last word of a worker that is stopped on purpose.
type farewell struct {
	Worker string `json:"worker"`
	// Dropped holds, by consumer, the stream's sequence numbers of the trials that it left unfinished.
	Dropped map[string][]uint64 `json:"dropped"`
}

// preview is a running trial's detail so far.
type preview struct {
	Trial  db.TrialKey `json:"trial"`
	Detail []byte      `json:"detail"`
}

// encode cannot fail, as messages are plain data and their cells are finite.
func encode(message any) []byte {
	encoded, _ := json.Marshal(message)
	return encoded
}

// advisory is JetStream's word on a trial that was lost.
type advisory struct {
	Sequence uint64 `json:"stream_seq"`
}
