// Package templates draws the pages. Each takes plain data from the server.
package templates

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"credence/internal/menu"
	"credence/internal/person"
	"credence/internal/report"
)

// Link is a labelled URL, relative to the site's base.
type Link struct {
	Label, URL string
}

// Menu is a group of the site's pages.
type Menu struct {
	Label string
	Links []Link
}

// Site is what every page's frame needs.
type Site struct {
	// Base is the site's root path, ending in a slash.
	Base string
	// Here is the page's own URL, relative to Base.
	Here     string
	SignedIn bool
	Menus    []Menu
	// More is the menu that opens on a click.
	More Menu
	// Kinds gives the title of each kind of experiment.
	Kinds menu.Options
}

// within reports whether the page is the link's, or lies below it.
func (s Site) within(link Link) bool {
	path, _, _ := strings.Cut(s.Here, "?")
	return strings.HasPrefix(path+"/", link.URL+"/")
}

// Place is a page with the reader's selections, from which links to other
// selections are made.
type Place struct {
	Path  string
	Query url.Values
}

// With returns the place with one selection changed, or dropped if it is given no value or an empty one.
func (p Place) With(key string, values ...string) Place {
	query := url.Values{}
	maps.Copy(query, p.Query)
	if query[key] = values; len(values) == 0 || slices.Equal(values, []string{""}) {
		query.Del(key)
	}
	return Place{p.Path, query}
}

// Picking returns the address to which a pick leads.
func (p Place) Picking(pick report.Pick) string {
	return strings.TrimSuffix(p.With(pick.Key, pick.Value).URL()+"#"+pick.Show, "#")
}

// Below returns a place under this one, with the same selections.
func (p Place) Below(path string) Place { return Place{p.Path + "/" + path, p.Query} }

// URL returns the place's address.
func (p Place) URL() string {
	if len(p.Query) == 0 {
		return p.Path
	}
	return p.Path + "?" + p.Query.Encode()
}

// RunPath returns the permanent address of a run.
func RunPath(publicID string) string { return "runs/" + publicID }

func moment(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04 UTC") }

func elapsed(d time.Duration) string {
	if d < time.Minute {
		return d.Round(10 * time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}

// CanEdit reports whether the page's reader may change things. Viewers and
// the readers of a share link may not.
func CanEdit(ctx context.Context) bool { return person.Has(ctx, person.Member) }

func isAdmin(ctx context.Context) bool { return person.Has(ctx, person.Admin) }
