package e2e

import (
	"net/http"
	"path/filepath"
	"testing"

	"credence/internal/sharedtest"

	. "credence/internal/site/sitetest"
)

func TestAssetsAreConfirmedAndAnExploitIsPatched(t *testing.T) {
	t.Parallel()
	const web = "execCode web root"
	s := startServer(t)
	b := signIn(t, s)
	b.open(s.Base + "graphs")
	folder := must(filepath.Abs(sharedtest.Path(t, "faults/graphs/nested_goals")))
	b.upload("#import [type=file]", filepath.Join(folder, "ARCS.CSV"), filepath.Join(folder, "VERTICES.CSV"))
	b.click("#import button")
	b.read("#ticked", "1 ticked")
	b.keys("[aria-label='Value of "+web+"']", "5")
	b.keys("#find-asset", "1433\r")
	b.mouse("[data-tick=all]")
	b.read("#ticked", "3 ticked")
	// A colleague's change of another asset stays.
	s.Request(http.MethodPost, "graphs/1/edit/change-condition?node=execCode+historian+root", "name=execCode+historian+root&gate=OR&value=7",
		"Authorization", "Bearer "+OwnerToken, "Content-Type", "application/x-www-form-urlencoded")
	b.mouse("#confirm-assets .save")
	b.atVersion(3)
	model := s.ExportedModel("graphs/1")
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
	s.Call(http.MethodPost, "graphs/1/edit/mark-exploit?node=execCode+web+root&exploit=0&status=unpatchable", "")
	b.mouse(".exploit .patch")
	b.read(".exploit .problem", "changed since version 6")
}
