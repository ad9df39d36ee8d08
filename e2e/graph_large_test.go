package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"testing"

	"github.com/chromedp/chromedp"

	"credence/internal/bayes"
	"credence/internal/lists"

	. "credence/internal/site/sitetest"
)

func TestLargeGraphIsUnfoldedAndFocusedOnEveryPage(t *testing.T) {
	t.Parallel()
	model := bayes.Generate(bayes.Shape{Clusters: 20, Nodes: 10, MaxParents: 2, ORShare: 1}, rand.New(rand.NewPCG(1, 2)))
	name := lists.Where(model.Nodes, func(n bayes.ModelNode) bool { return n.Substation == "cluster 3" })[0].Name
	s := startServer(t)
	Decode[struct{}](t, s.Call("POST", "api/v1/graphs?name=Large", string(must(json.Marshal(model)))), http.StatusCreated)
	b := signIn(t, s)
	const box, unfolded = `credence-graph .node[data-name="cluster 3"]`, `credence-graph .cluster[data-name="cluster 3"]`
	node := fmt.Sprintf("credence-graph .node[data-name=%s]", name)

	b.open(s.Base + "graphs/1")
	b.read(".tally", "Inside the boxes: 200 nodes")
	b.click(box)
	b.click(node)
	b.read("#findings-set", name+"=compromised")
	b.do(chromedp.Reload())
	b.read(node, "100%")
	b.click(unfolded + " a")
	b.read(box, "up to 100%")

	b.open(s.Base + "graphs/1/edit")
	b.fill("[name=focus]", name+"x")
	b.click(".sight button")
	b.read(".sight.notice", "No node is named “"+name+"x”")
	b.click(".sight.notice a")
	b.click(node)
	b.read("#node-table", name)
	b.read(".tally", "Not drawn")
	b.do(chromedp.Focus(chromedp.CSS("[name=focus]")), chromedp.SendKeys(chromedp.CSS("[name=focus]"), "n19"))
	b.see("#node-names [value=n190]:first-child")

	Decode[struct{}](t, s.Call("POST", "api/v1/graphs/1/watch/rules", fmt.Sprintf(`[{"node": %q, "signature": "*"}]`, name)), http.StatusOK)
	b.open(s.Base + "graphs/1/watch")
	b.click(box)
	b.click(node)
	b.read(".sight", "Around "+name)
	Decode[struct{}](t, s.Call("POST", PostAlerts, EveLine), http.StatusOK)
	b.see(node + ` [stroke-width="3.5"]`)
	b.click("#episodes a")
	b.see("#follow")
	b.click(".sight a.quiet")
	b.read(".sight", "Fold cluster 3")
}
