package main

import (
	"context"

	"credence/internal/pipelines/learning"
)

// A flag left out takes the default of the spec's field.
type learnCommand struct {
	Samples       string `arg:"" help:"A table with one column per node."`
	Algorithm     string `default:"auto" placeholder:"NAME" help:"One of ${learn_learners_choices}. Default: ${default}, which needs no order and learns through noisy alerts."`
	Order         string `placeholder:"FILE" help:"${learn_order}"`
	Prior         string `placeholder:"FILE" help:"${learn_prior}"`
	PriorStrength string `placeholder:"X" help:"${learn_prior_strength}"`
	Nodes         string `placeholder:"FILE" help:"${learn_node_table}"`
	Segregate     bool   `help:"${learn_segregate}"`
	Root          string `placeholder:"NODE" help:"${learn_root}"`
	Score         string `placeholder:"NAME" help:"${learn_score}"`
	MaxParents    string `placeholder:"N" help:"${learn_parent_limit}"`
	Alpha         string `placeholder:"X" help:"${learn_alpha}"`
	Steps         string `placeholder:"N" help:"${learn_mcmc_steps}"`
	BurnIn        string `placeholder:"N" help:"${learn_mcmc_burn_in}"`
	Chains        string `placeholder:"N" help:"${learn_mcmc_chains}"`
	Seed          string `placeholder:"N" help:"${learn_seed}"`
	Gates         string `placeholder:"FILE" help:"Also write each node's gate to this file (the default learner)."`
	threadsFlag
}

func (c learnCommand) Run(ctx context.Context, console console) error {
	done, err := console.executeFlags(ctx, learning.FromSamples, c.threads(), []flag{
		set("", "samples", c.Samples), set("--algorithm", "learners", c.Algorithm), set("--order", "order", c.Order), set("--prior", "prior", c.Prior),
		set("--prior-strength", "prior_strength", c.PriorStrength), set("--nodes", "node_table", c.Nodes), set("--segregate", "segregate", switched(c.Segregate)),
		set("--root", "root", c.Root), set("--score", "score", c.Score), set("--max-parents", "parent_limit", c.MaxParents), set("--alpha", "alpha", c.Alpha),
		set("--steps", "mcmc_steps", c.Steps), set("--burn-in", "mcmc_burn_in", c.BurnIn), set("--chains", "mcmc_chains", c.Chains), set("--seed", "seed", c.Seed),
	})
	if err != nil {
		return err
	}
	if err := done.printTable("edges", console.out); err != nil {
		return err
	}
	return done.saveTable("gates", c.Gates)
}
