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
	Search           string
	Kind, Owner, Tag string
	Status           Status
	// Sort is a column's name, after a minus sign for descending order.
	Sort string
}
