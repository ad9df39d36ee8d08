package learn

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"

	"credence/internal/bayes"
	"credence/internal/halt"
	"credence/internal/sharedtest"
)

// golden is a sample with its true graph and bnlearn's results on it.
type golden struct {
	samples *bayes.Samples
	truth   *bayes.Graph

	Scores map[string]float64 `json:"true_graph_scores"`
	CPDAG  []string           `json:"true_graph_cpdag"`
	Tests  []struct {
		X, Y      string
		Given     []string
		G2, DF, P float64
	} `json:"g2_tests"`
	ChowLiu  []string `json:"chow_liu"`
	ClimbBIC float64  `json:"hill_climb_bic"`
	Skeleton []string `json:"pc_stable_skeleton_alpha_0.05"`
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func loadGolden(t *testing.T, name string) *golden {
	header, rows := sharedtest.CSV(t, "golden", "learning", name+".csv")
	g := &golden{samples: build(header, rows), truth: bayes.NewGraph(header)}
	_, edges := sharedtest.CSV(t, "golden", "learning", name+".edges.csv")
	for _, e := range edges {
		g.truth.AddEdge(g.node(e[0]), g.node(e[1]))
	}
	if err := json.Unmarshal(must(os.ReadFile(sharedtest.Path(t, "golden", "learning", name+".expected.json"))), g); err != nil {
		t.Fatal(err)
	}
	return g
}

func (g *golden) node(name string) int { return slices.Index(g.samples.Names(), name) }

func eachGolden(t *testing.T, check func(*testing.T, *golden)) {
	for _, name := range []string{"alarm", "attack-graph"} {
		t.Run(name, func(t *testing.T) { check(t, loadGolden(t, name)) })
	}
}

func near(got, want float64) bool { return math.Abs(got-want) <= 1e-6*math.Abs(want) }

func wantArrows(t *testing.T, got *bayes.Graph, want []string) {
	t.Helper()
	if slices.Sort(want); !slices.Equal(arrows(got), want) {
		t.Errorf("got edges\n%v, want\n%v", arrows(got), want)
	}
}

func undirected(g *bayes.Graph) *bayes.Graph {
	both := bayes.NewGraph(g.Names, g.Edges()...)
	for _, e := range g.Edges() {
		both.AddEdge(e.To, e.From)
	}
	return both
}

func TestScoresAgreeWithBnlearn(t *testing.T) {
	eachGolden(t, func(t *testing.T, g *golden) {
		c := &counter{table: newTable(halt.Never, g.samples)}
		for score, key := range map[Score]string{LogLikelihood: "loglik", BIC: "bic", K2: "k2", BDeu: "bdeu_iss1"} {
			sum := 0.0
			for node := range g.truth.Names {
				sum += c.familyScore(score, node, g.truth.Parents(node))
			}
			if !near(sum, g.Scores[key]) {
				t.Errorf("%s = %v, want %v", score, sum, g.Scores[key])
			}
		}
	})
}

func TestGSquaredAgreesWithBnlearn(t *testing.T) {
	eachGolden(t, func(t *testing.T, g *golden) {
		c := &counter{table: newTable(halt.Never, g.samples)}
		for _, want := range g.Tests {
			var given []int
			for _, name := range want.Given {
				given = append(given, g.node(name))
			}
			c.focus(g.node(want.X), given)
			got := c.test(g.node(want.Y))
			if !near(got.statistic, want.G2) || got.freedom != want.DF || !near(got.p(), want.P) {
				t.Errorf("got %+v and p = %v, want %+v", got, got.p(), want)
			}
			for _, alpha := range []float64{1e-9, 0.01, 0.05, 0.5} {
				if c.dependent(g.node(want.Y), newGLevel(alpha)) != (want.P <= alpha) {
					t.Errorf("the decision at %v differs from %+v", alpha, want)
				}
			}
		}
	})
}

func TestCPDAGAgreesWithBnlearn(t *testing.T) {
	eachGolden(t, func(t *testing.T, g *golden) { wantArrows(t, g.truth.CPDAG(), g.CPDAG) })
}

func TestChowLiuAgreesWithBnlearn(t *testing.T) {
	eachGolden(t, func(t *testing.T, g *golden) {
		wantArrows(t, undirected(learned(t, "chow-liu", g.samples)), g.ChowLiu)
	})
}

func TestPCSkeletonAgreesWithBnlearn(t *testing.T) {
	eachGolden(t, func(t *testing.T, g *golden) {
		wantArrows(t, undirected(learned(t, "pc", g.samples)), g.Skeleton)
	})
}

func TestClimbsScoreAsHighAsBnlearn(t *testing.T) {
	eachGolden(t, func(t *testing.T, g *golden) {
		c, least := &counter{table: newTable(halt.Never, g.samples)}, 1.001*g.ClimbBIC
		for _, name := range []string{"hill-climb", "tabu"} {
			graph, sum := learned(t, name, g.samples), 0.0
			for node := range graph.Names {
				sum += c.familyScore(BIC, node, graph.Parents(node))
			}
			if t.Logf("%s: BIC %.1f, bnlearn's climb %.1f", name, sum, g.ClimbBIC); sum < least {
				t.Errorf("%s: BIC %v, want at least %v", name, sum, least)
			}
			least = sum - minGain // Tabu search passes the climb's peak.
		}
	})
}

func TestOraclePCGivesBnlearnsCPDAG(t *testing.T) {
	eachGolden(t, func(t *testing.T, g *golden) {
		wantArrows(t, must(Learn(t.Context(), "pc", Problem{Samples: g.samples, Oracle: g.truth}, DefaultSettings())).Graph, g.CPDAG)
	})
}
