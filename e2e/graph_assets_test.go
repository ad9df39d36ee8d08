package e2e

import (
	"html"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"credence/internal/bayes"
	"credence/internal/sharedtest"
)

func TestAssetsAreConfirmedAndAnExploitIsPatched(t *testing.T) {
	const web = "execCode web root"
	s := startServer(t)
	b := signIn(t, s)
	b.open(s.base + "graphs")
	folder := must(filepath.Abs(sharedtest.Path(t, "faults/graphs/nested_goals")))
	b.upload("#import [type=file]", filepath.Join(folder, "ARCS.CSV"), filepath.Join(folder, "VERTICES.CSV"))
	b.click("#import button")
	b.read("#ticked", "1 ticked")
	b.keys("[aria-label='Value of "+web+"']", "5")
	b.keys("#find-asset", "1433\r")
	b.mouse("[data-tick=all]")
	b.read("#ticked", "3 ticked")
	// A colleague's change of another asset stays.
	s.request(http.MethodPost, "graphs/1/edit/change-condition?node=execCode+historian+root", "name=execCode+historian+root&gate=OR&value=7",
		"Authorization", "Bearer "+ownerToken, "Content-Type", "application/x-www-form-urlencoded")
	b.mouse("#confirm-assets .save")
	b.atVersion(3)
	model := s.exportedModel("graphs/1")
	if model.Node(web).Value != 5 || model.Node("netAccess historian tcp 1433").Value != 1 || model.Node("execCode historian root").Value != 7 {
		t.Errorf("stored %+v", model.Nodes)
	}

	b.pickCondition(web)
	b.saveForm("#panel .new-exploit", "from", "execCode historian root", "score", "5")
	b.atVersion(4)
	b.read("#no-tables", "cycle")
	b.mouse(".exploit summary")
	b.mouse(".exploit .patch")
	b.atVersion(5)
	b.read(".exploit.closed[open] summary", "patched")
	b.read("#node-table", "chance of 0")
	b.mouse(".exploit .reopen")
	b.atVersion(6)
	s.call(http.MethodPost, "graphs/1/edit/mark-exploit?node=execCode+web+root&exploit=0&status=unpatchable", "")
	b.mouse(".exploit .patch")
	b.read(".exploit .problem", "changed since version 6")
}

func TestImportingThroughTheAPI(t *testing.T) {
	const edges = "from,to\nnet,a\na,b\nb,a\n"
	s := startServer(t)
	if refused := s.call(http.MethodPost, "api/v1/graphs?asset=c", edges); !strings.Contains(refused.body, "no condition") {
		t.Errorf("got %s", refused.body)
	}
	s.call(http.MethodPost, "api/v1/graphs?asset=a&asset=b%3D2.5", edges)
	if nodes := s.exportedModel("graphs/1").Nodes; nodes[1].Value != 1 || nodes[2].Value != 2.5 {
		t.Errorf("stored %+v", nodes)
	}
	refused := decode[struct{ Error string }](t, s.call(http.MethodGet, "api/v1/graphs/1/export/bif", ""), http.StatusUnprocessableEntity)
	if !strings.Contains(refused.Error, "a → b → a") {
		t.Errorf("got %q", refused.Error)
	}

	s.call(http.MethodPost, "api/v1/graphs", `{"format": 1, "nodes": [{"name": "a", "gate": "entry"}], "notes": ["Cut to break a cycle: b → a."]}`)
	for _, page := range []string{"", "/edit", "/assets", "/watch"} {
		for graph, want := range map[string]bool{"graphs/1": false, "graphs/2": true} {
			if strings.Contains(s.call(http.MethodGet, graph+page, "").body, html.EscapeString(bayes.CutWarning)) != want {
				t.Errorf("%s%s: the warning should be there: %v", graph, page, want)
			}
		}
	}
}
