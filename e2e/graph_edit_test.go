package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"credence/internal/bayes"

	. "credence/internal/site/sitetest"
)

// saveForm fills a form's fields, given as name, value, name, value, and saves it.
func (b *browser) saveForm(form string, fields ...string) {
	b.t.Helper()
	b.settled()
	for field := range slices.Chunk(fields, 2) {
		b.fill(fmt.Sprintf("%s [name=%s]", form, field[0]), field[1])
	}
	b.click(form + " .save")
}

func (b *browser) atVersion(version int) {
	b.t.Helper()
	b.read("#version", fmt.Sprintf("version %d of %[1]d", version))
	b.settled()
}

func (b *browser) pickCondition(name string) {
	b.t.Helper()
	b.eval(fmt.Sprintf(`(a => a && (a.click(), true))([...document.querySelectorAll("#conditions .pick")].find(a => a.textContent === %q))`, name))
	b.read("#node-table h2", "Table of "+name)
	b.settled()
}

func TestStuxnetGraphIsEdited(t *testing.T) {
	t.Parallel()
	const condition, exploit = "#panel .condition", "#panel .new-exploit"
	s := startServer(t)
	b := signIn(t, s)
	b.open(s.Base + "graphs")
	b.click("#stuxnet")
	b.eval(`/graphs\/\d+$/.test(location.pathname)`)
	graph := strings.TrimPrefix(b.location(), s.Base)
	if again := s.Call(http.MethodPost, "graphs/examples/stuxnet", ""); again.Header.Get("Location") != "/"+graph {
		t.Errorf("the example's second click leads to %q", again.Header.Get("Location"))
	}
	original := s.ExportedModel(graph)
	first := original.Nodes[0].Name
	b.open(s.Base + graph + "/edit")
	b.read("credence-graph", "(assumed)")

	b.saveForm(condition, "name", "Relay <1>", "value", "2,5", "substation", "North")
	b.atVersion(2)
	b.saveForm(exploit, "from", first, "score", "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H")
	b.atVersion(3)
	b.read(".exploit .badge", "9.8")

	b.saveForm(exploit, "from", first, "score", "CVE-2020-8167")
	b.read(exploit+" .problem", "NVD")
	b.upload("#nvd [type=file]", SharedFiles(t, "cvss/*.json")...)
	b.read("#nvd", "nvd_api2_v40.json")
	b.saveForm(exploit)
	b.atVersion(4)
	b.read("#exploits", "CVE-2020-8167")
	b.read("#table-probabilities", "0.993") // 1 − (1 − 0.98)(1 − 0.65)

	b.saveForm(condition, "gate", "AND", "name", "Relay")
	b.atVersion(5)
	b.read("#table-probabilities", "0.637")
	b.saveForm(".exploit", "score", "5")
	b.atVersion(6)

	ancestor := original.Nodes[slices.IndexFunc(original.Nodes, func(node bayes.ModelNode) bool { return len(node.Exploits) > 0 })].Name
	b.saveForm(exploit, "from", ancestor, "score", "5")
	b.atVersion(7)
	b.pickCondition(ancestor)
	b.saveForm(exploit, "from", "Nowhere", "score", "4.2")
	b.read(exploit+" .problem", "no parent")
	b.eval(`document.querySelector("#panel .new-exploit [name=score]").value === "4.2"`)

	b.click("#picture .tabs a:last-child")
	b.read("credence-graph", "* assumed")
	b.click("[data-link*='node=Relay']")
	b.read("#panel h2", "Relay")
	relay := s.ExportedModel(graph).Nodes[len(original.Nodes)]
	if relay.Value != 2.5 || relay.Exploits[0].Probability != 0.5 || relay.Exploits[0].Vector != "" || relay.Exploits[1].CVE != "CVE-2020-8167" {
		t.Errorf("stored %+v", relay)
	}

	s.Call(http.MethodPost, graph+"/edit/remove-exploit?node=Relay&exploit=2", "")
	b.fill(condition+" [name=description]", "typed late")
	b.click(".exploit .remove")
	b.read(".exploit .problem", "changed since version 7")
	b.eval(`document.querySelector("#panel [name=description]").value === "typed late"`)

	b.open(b.location())
	b.click(condition + " .remove")
	b.atVersion(9)
	b.click("#version-5 .view")
	b.see("#panel:disabled")
	b.click("#earlier .restore button")
	b.atVersion(10)
	if restored := s.ExportedModel(graph).Nodes[len(original.Nodes)]; restored.Exploits[0].Probability != 0.98 {
		t.Errorf("restored %+v", restored)
	}
}

func TestGraphIsBuiltFromNothing(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	b := signIn(t, s)
	b.open(s.Base + "graphs")
	b.fill("#create [name=name]", "Ours")
	b.click("#create button")
	b.saveForm("#panel .condition", "name", "internet", "probability", "0.3")
	b.atVersion(2)
	b.click("#panel .another")
	b.read("#panel h2", "Add a condition")
	b.saveForm("#panel .condition", "name", "hmi")
	b.atVersion(3)
	b.click("#panel .new-exploit [name=assumed]")
	b.saveForm("#panel .new-exploit", "from", "internet", "score", "7")
	b.atVersion(4)
	b.pickCondition("internet")
	b.saveForm("#panel .condition", "name", "vendor")
	b.atVersion(5)
	if got := s.ExportedModel("graphs/1").Nodes[1].Exploits; !slices.Equal(got, []bayes.Exploit{{From: "vendor", Probability: 0.7, Assumed: true}}) {
		t.Errorf("stored %+v", got)
	}
}

func TestEachFormOfGraphIsImportedThroughThePage(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	b := signIn(t, s)
	imports := [][]string{SharedFiles(t, "networks/asia.bif.gz"), SharedFiles(t, "mulval/substation/*.xml"), SharedFiles(t, "mulval/cyclic/*.CSV")}
	for _, files := range imports {
		b.open(s.Base + "graphs")
		b.upload("#import [type=file]", files...)
		b.click("#import button")
		if strings.Contains(files[0], "mulval") {
			b.click("#confirm-assets .save")
		}
		b.click("#conditions .pick")
		b.see("#table-probabilities td")
		b.atVersion(1)
		if strings.Contains(files[0], "cyclic") {
			b.read("#no-tables", "cycle")
		}
	}
	if listed := Decode[[]struct{ Name string }](t, s.Call(http.MethodGet, "api/v1/graphs", ""), http.StatusOK); len(listed) != len(imports) {
		t.Errorf("the library holds %v after %d imports", listed, len(imports))
	}
}
