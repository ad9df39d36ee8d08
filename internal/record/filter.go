package record

// NewestFirst is the default order of runs.
const NewestFirst = "-started"

// MaxSearchLength bounds a search, in characters.
const MaxSearchLength = 200

// Statuses names every Status.
var Statuses = []string{string(Queued), string(Running), string(Paused), string(Done), string(Failed), string(Cancelled)}

// RunFilter chooses and orders runs. An empty field lets every run pass.
type RunFilter struct {
	// Search holds words, each of which must be part of the name, the remarks or
	// a tag, or begin the public ID, in any letter case.
	Search string `query:"q" doc:"Words to find in the name, remarks, tags or id"`
	Kind   string `query:"kind"`
	Status Status `query:"status" enum:"queued,running,paused,done,failed,cancelled"`
	Owner  string `query:"owner"`
	Tag    string `query:"tag"`
	Sort   string `query:"sort" default:"-started" doc:"name, kind, status, trials, owner or started; a minus sign in front reverses the order"`
}
