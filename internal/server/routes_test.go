package server_test

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/labstack/echo/v4"

	"credence/internal/auth"
	"credence/internal/jobs"
	"credence/internal/server"

	. "credence/internal/site/sitetest"
)

// access is the least that a caller needs.
type access int

const (
	forAnyone access = iota
	forViewers
	forMembers
	forAdmins
)

// areaAccess gives what reading and what changing need, by the first part of a
// page's or API call's path. A route in no area fails the test.
var areaAccess = func() map[string][2]access {
	areas := map[string][2]access{}
	for needs, names := range map[[2]access]string{
		{forAnyone, forAnyone}:   "healthz static signin join shared",
		{forViewers, forViewers}: "signout account tokens",
		{forViewers, forMembers}: "home presets runs experiments uploads compare comparison graphs datasets detectors calculator " +
			"workers bin metrics openapi.json kinds share links bundles",
		{forMembers, forMembers}: "new import",
		{forAdmins, forAdmins}:   "people invitations",
	} {
		for name := range strings.FieldsSeq(names) {
			areas[name] = needs
		}
	}
	return areas
}()

// routeAccess lists the routes that differ from their area.
var routeAccess = map[string]access{
	"POST /bin/empty":        forAdmins,
	"POST /api/v1/bin/empty": forAdmins,
}

func expectedAccess(route *echo.Route) (access, bool) {
	if needs, listed := routeAccess[route.Method+" "+route.Path]; listed {
		return needs, true
	}
	area, _, _ := strings.Cut(strings.TrimPrefix(route.Path, "/api/v1")[1:], "/")
	if area == "" {
		area = "home"
	}
	needs, listed := areaAccess[area]
	if route.Method == http.MethodGet {
		return needs[0], listed
	}
	return needs[1], listed
}

// everyRoute asks the router, and puts signing out last.
func everyRoute() []*echo.Route {
	site := server.New(server.Config{Runner: &jobs.Runner{}, Auth: auth.New(nil, "")})
	routes := site.(*echo.Echo).Routes()
	at := slices.IndexFunc(routes, func(route *echo.Route) bool { return route.Path == "/signout" })
	return slices.Concat(routes[:at], routes[at+1:], routes[at:at+1])
}

func TestEveryRouteAgainstEveryCaller(t *testing.T) {
	t.Parallel()
	s := Serve(t)
	id := s.Finish(QuickSweep)
	admin := s.AddPerson("Ada", "admin")
	cookieName, _, _ := strings.Cut(admin.Cookie, "=")
	link := Decode[LinkOrToken](t, admin.Call("POST", "links", `{"runs": ["`+id+`"]}`), http.StatusCreated).URL
	s.Expect("the share link", s.Stranger().Get(strings.TrimPrefix(link, s.Base)), http.StatusOK)
	_, shareToken, _ := strings.Cut(link, "/shared/")
	callers := []struct {
		name string
		Person
		has   access
		query string
	}{
		{"nobody", s.Stranger(), forAnyone, ""},
		{"a share link", Person{Site: s, Cookie: cookieName + "=" + shareToken, Token: shareToken}, forAnyone, "?token=" + shareToken},
		{"a viewer", s.AddPerson("Vi", "viewer"), forViewers, ""},
		{"a member", s.AddPerson("Mo", "member"), forMembers, ""},
		{"an admin", admin, forAdmins, ""},
	}
	// Nothing has this ID, so a caller who is let in changes nothing.
	parameters := regexp.MustCompile(`:\w+|\*`)
	routes := everyRoute()
	for _, route := range routes {
		needs, listed := expectedAccess(route)
		if !listed {
			t.Errorf("%s %s: say in areaAccess who may use it", route.Method, route.Path)
			continue
		}
		path := parameters.ReplaceAllString(route.Path[1:], "999")
		var nobodyGot int
		for i, caller := range callers {
			var got int
			if call, isCall := strings.CutPrefix(path, "api/v1/"); isCall {
				got = caller.Call(route.Method, call+caller.query, "").Status
			} else {
				got = caller.Send(route.Method, path+caller.query, "").Status
			}
			if i == 0 {
				nobodyGot = got
			}
			var right bool
			switch {
			case needs == forAnyone:
				right = got == nobodyGot && got != http.StatusForbidden
			case caller.has == forAnyone:
				right = got == http.StatusUnauthorized
			case caller.has < needs:
				right = got == http.StatusForbidden
			default:
				right = got != http.StatusUnauthorized && got != http.StatusForbidden
			}
			if !right || got >= http.StatusInternalServerError {
				t.Errorf("%s %s: %s got %d", route.Method, route.Path, caller.name, got)
			}
		}
	}
	t.Logf("%d routes", len(routes))
}
