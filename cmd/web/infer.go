package main

import (
	"context"
	"encoding/csv"
	"runtime"
	"strconv"

	"credence/internal/asking"
	"credence/internal/bayes"
	"credence/internal/bayes/infer"
	"credence/internal/format/netfile"
	"credence/internal/tabular"
)

type inferCommand struct {
	Network  string   `arg:"" help:"A network or attack graph, in any format that Credence imports."`
	Evidence []string `sep:"none" placeholder:"NODE=STATE" help:"An observation; repeat the flag for more. NODE=STATE~0.8 is soft: the state has likelihood 0.8, and the others share 0.2."`
	Seed     uint64   `placeholder:"N" help:"Seeds the sampling, where the answer is approximate."`
	threadsFlag
}

func (c inferCommand) Run(ctx context.Context, console console) error {
	runtime.GOMAXPROCS(c.threads())
	model, err := netfile.Open(ctx, c.Network)
	if err != nil {
		return err
	}
	if console.say(model.Notes...); model.WasCut() {
		console.say(bayes.CutWarning)
	}
	evidence, err := asking.ParseEvidence(model, c.Evidence)
	if err != nil {
		return err
	}
	network, err := infer.Compile(model)
	if err != nil {
		return err
	}
	posterior, err := network.Seeded(c.Seed).Posteriors(ctx, evidence)
	if err != nil {
		return err
	}
	if !posterior.Exact {
		console.say(posterior.Accuracy())
	}
	rows := [][]string{{"node", "state", "probability"}}
	for i, marginal := range posterior.Marginals {
		node := &model.Nodes[i]
		for state, p := range marginal {
			rows = append(rows, []string{tabular.Defuse(node.Name), tabular.Defuse(node.StateNames()[state]), strconv.FormatFloat(p, 'g', 12, 64)})
		}
	}
	return csv.NewWriter(console.out).WriteAll(rows)
}
