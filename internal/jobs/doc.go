// Package jobs runs experiments. SQLite is the truth and NATS JetStream the
// transport: a dispatcher feeds a memory stream with a small window of trials,
// and workers pull from it and reply with results.
//
// A trial is pending until its result is stored, and then done or failed:
//
//	pending ──dispatch: attempts+1──▶ in flight ──result──▶ done, or failed
//	   ▲                                  │
//	   └────worker or server died─────────┤
//	                                      └──on the third attempt──▶ failed
//
// Only the dispatcher knows what is in flight, so after a crash every trial
// without a result is simply pending. The last attempt runs alone, so that a
// trial that kills the process takes no other with it. A server or a worker that
// is stopped on purpose gives the attempts back.
package jobs
