package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"credence/internal/format/testbedfile"

	. "credence/internal/site/sitetest"
)

func TestStalePagesUndoNothing(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	b := signIn(t, s)

	s.AddPerson("Ada", "member")
	b.open(s.Base + "people")
	s.Call("PUT", "api/v1/people/2", `{"role": "member", "disabled": true}`)
	b.fill("#person-2 [name=role]", "viewer")
	b.mouse("#person-2 button")
	b.read("#person-2 .badge", "disabled")
	WantText(t, s.Call("GET", "api/v1/people", "").Body, `"role":"viewer","disabled":true`)

	run := "experiments/" + s.Finish(SmallSweepNamed("First"))
	b.open(API[struct{ URL string }](s, http.StatusOK, "GET "+run, "").URL)
	s.Call("PATCH", "api/v1/"+run, `{"name": "Theirs", "tags": ["theirs"], "remarks": "<b>their</b> notes"}`)
	b.mouse("[popovertarget=label-editor]")
	b.keys("#label-editor [name=tags]", "mine")
	b.keys("#label-editor [name=notes]", "my notes")
	b.mouse("#save-labels")
	b.read("#label-editor .problem", "<b>their</b> notes")
	b.mouse("#label-editor .conflict button")
	b.read(".remarks", "my notes")
	WantText(t, s.Call("GET", "api/v1/"+run, "").Body, `"name":"Theirs"`, `"tags":["mine","theirs"]`)

	s.Call("POST", "api/v1/graphs?name=One", `{"format": 1, "nodes": [{"name": "A", "gate": "entry", "leak": 0.5}]}`)
	b.open(s.Base + "graphs/1/watch")
	s.Call("POST", "api/v1/graphs/1/watch/rules", `[{"node": "A", "signature": "77", "reliability": 0.6}]`)
	s.Call("PUT", "api/v1/graphs/1/watch/gap?gap=90s", "")
	b.keys("#gap [name=gap]", "2h\r")
	b.read("#gap .problem", "1m30s")
	b.keys("#add-rule [name=signature]", "77")
	b.keys("#add-rule [name=reliability]", "0.3\r")
	b.read("#add-rule .problem", "0.6")
	b.mouse("#add-rule .conflict button")
	b.read("#rules tbody", "0.3")
	b.keys("#add-rule [name=signature]", "77")
	b.keys("#add-rule [name=reliability]", "0.4\r")
	b.read("#rules tbody", "0.4")
	b.holds("#gap [name=gap]", "2h")

	s.Call("DELETE", "api/v1/graphs/1", "")
	b.read("credence-live", "in the bin")
}

func TestADataSetIsEditedFromTwoPlaces(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	rows := "time,packets\n"
	for i := range 120 {
		rows += fmt.Sprintf("2024-03-05 14:%02d:%02d,%d\n", i/12, i%12*5, i)
	}
	table := s.Uploaded("relay.csv", rows)
	theyStore := func(status int, call, name, settings string) {
		scenario := fmt.Sprintf(`"files": [{"path": %q, %s}], "attacks": [{"start": "2024-03-05T14:04:00Z", "end": "2024-03-05T14:08:00Z"}]}`, table, settings)
		API[Item](s, status, call,
			fmt.Sprintf(`{"scenarios": [{"name": "One", %s, {"name": %q, %s, {"name": "Three", %s]}`, scenario, name, scenario, scenario))
	}
	stored := func() testbedfile.Manifest {
		return API[struct{ Manifest testbedfile.Manifest }](s, http.StatusOK, "GET datasets/1", "").Manifest
	}
	theyStore(http.StatusCreated, "POST datasets?name=Lab", "Two", `"location": "relay"`)
	b := signIn(t, s)
	b.open(s.Base + "datasets/1")

	theyStore(http.StatusOK, "PUT datasets/1", "Renamed", `"location": "relay", "offset": "5s"`)
	b.keys("#file-2 [name=location]", "master\t")
	b.holds("#file-2 [name=offset]", "5s")
	theyStore(http.StatusOK, "PUT datasets/1", "Renamed", `"location": "relay", "offset": "7s"`)
	b.keys("#file-2 [name=offset]", "9s\t")
	b.read("#file-2 .settings .problem", "7s")
	b.mouse("#file-2 .conflict button")
	b.holds("#file-2 [name=location]", "relay")
	if file := stored().Scenarios[1].Files[0]; file.Location != "relay" || file.Offset != 9e9 {
		t.Errorf("stored %+v", file)
	}

	b.keys("#scenario-1-mark [name=start]", "goes")
	b.keys("#scenario-3-mark [name=start]", "stays")
	b.eval(`window.confirm = () => true`)
	b.mouse("#scenario-1 [hx-confirm] button")
	b.eval(`[...document.querySelectorAll(".mark [name=start]")].map(field => field.value).join() === ",stays"`)

	b.mouse("#rename")
	b.keys("#name-editor [name=name]", "Plant\r")
	b.read("h1", "Plant")
	b.read("#readiness", "Ready")
	b.keys("#file-3 [name=offset]", "3s")
	b.mouse("#run-fusion")
	b.holds("#saved-dataset", "library:Plant")
	if file := stored().Scenarios[1].Files[0]; file.Offset != 3e9 {
		t.Errorf("the form opened before %+v was stored", file)
	}
}

func TestAReloadMakesNoSecondSecret(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	b := signIn(t, s)
	for _, form := range []struct{ page, id, list string }{{"people", "#invite", "invitations"}, {"account", "#new-token", "tokens"}} {
		b.open(s.Base + form.page)
		b.keys(form.id+" [name=name]", "Ada\r")
		b.see("#secret")
		b.eval(`(location.reload(), true)`)
		b.eval(`!document.querySelector("#secret")`)
		if made := API[[]LinkOrToken](s, http.StatusOK, "GET "+form.list, ""); len(made) != 1 {
			t.Errorf("%s: %+v", form.list, made)
		}
	}
}

func TestAGraphIsEditedFromTwoPlaces(t *testing.T) {
	t.Parallel()
	const model = `{"format": 1, "nodes": [{"name": "A", "gate": "entry", "leak": 0.5}, {"name": %q, "gate": "OR", "value": %d, "exploits": [%s]}]}`
	const first, second = `{"from": "A", "name": "one", "probability": 0.1}, `, `{"from": "A", "name": "two", "probability": 0.2}`
	s := startServer(t)
	theyStore := func(call, name string, value int, exploits string) {
		API[Item](s, http.StatusCreated, call, fmt.Sprintf(model, name, value, exploits))
	}
	theyStore("POST graphs?name=Pair", "B", 10, first+second)
	b := signIn(t, s)
	b.open(s.Base + "graphs/1/edit?node=B")
	b.keys(".condition [name=value]", "30")
	theyStore("POST graphs/1/versions?from=1", "C", 20, second)
	b.mouse("[data-exploit='1'] summary")
	b.keys("[data-exploit='1'] [name=score]", "9\r")
	b.atVersion(3)
	b.mouse(".condition .save")
	b.read(".condition .problem", "critical value changed to “20”")
	b.mouse(".conflict button")
	b.atVersion(4)
	if node := s.ExportedModel("graphs/1").Nodes[1]; node.Name != "C" || node.Value != 30 || len(node.Exploits) != 1 || node.Exploits[0].Probability != 0.9 {
		t.Errorf("stored %+v", node)
	}
}

func TestUnsavedTextStaysWithItsConditionWhileOthersChangeTheGraph(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	theyStore := func(call string, names ...string) {
		for i, name := range names {
			names[i] = fmt.Sprintf(`{"name": %q, "gate": "entry", "leak": 0.5}`, name)
		}
		API[Item](s, http.StatusCreated, call, `{"format": 1, "nodes": [`+strings.Join(names, ",")+`]}`)
	}
	theyStore("POST graphs?name=Row", "A", "B", "C", "D")
	b := signIn(t, s)
	b.open(s.Base + "graphs/1/edit?node=C")
	b.keys(".condition [name=description]", "for C")
	theyStore("POST graphs/1/versions?from=1", "B", "C", "D")
	theyStore("POST graphs/1/versions?from=2", "B", "C2", "D")
	b.keys("#find", "D")
	b.atVersion(3)
	b.holds(".condition [name=name]", "C2")
	b.holds(".condition [name=description]", "for C")

	theyStore("POST graphs/1/versions?from=3", "C2", "D")
	b.mouse("#conditions tbody a")
	b.holds(".condition [name=name]", "D")
	b.holds(".condition [name=description]", "")
}
