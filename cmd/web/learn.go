package main

import (
	"context"
	"errors"
	"os"
	"strconv"

	"credence/internal/pipelines/learning"
)

// A flag left out takes the default of the spec's field.
type learnCommand struct {
	Files         []string `arg:"" name:"file" help:"Alert logs, or a folder of them; or one table of samples, with a column per node."`
	Algorithm     string   `default:"auto" placeholder:"NAME" help:"One of ${learn_learners_choices}. Default: ${default}, which needs no order and learns through noisy alerts."`
	Networks      string   `placeholder:"HOW" help:"What several logs are: one network (one), one each (each), or by default kept apart if of one format and time (auto)."`
	Node          string   `placeholder:"WHAT" help:"What a node of a log is. ${learn_node}"`
	Names         string   `placeholder:"FILE" help:"Names for the nodes of a log. ${learn_names}"`
	Links         string   `placeholder:"FILE" help:"Neighbouring hosts. ${learn_links}"`
	Column        []string `placeholder:"ROLE=NAME" sep:"none" help:"Name a column that is not recognised: time, signature, source, destination, host, sensor or class."`
	Year          string   `placeholder:"YYYY" help:"The year of the first alert, for logs that state none."`
	Zone          string   `placeholder:"ZONE" help:"The time zone. ${learn_zone}"`
	Compromised   []string `placeholder:"STATE" sep:"none" help:"A state in the samples that means compromised, if its name does not tell."`
	Numbers       string   `placeholder:"WHAT" help:"What whole numbers in the samples are. ${learn_numbers}"`
	Bins          string   `placeholder:"N" help:"The states into which a continuous column is cut. ${learn_bins}"`
	Order         string   `placeholder:"FILE" help:"${learn_order}"`
	Prior         string   `placeholder:"FILE" help:"${learn_prior}"`
	PriorStrength string   `placeholder:"X" help:"${learn_prior_strength}"`
	Nodes         string   `placeholder:"FILE" help:"${learn_node_table}"`
	Segregate     bool     `help:"${learn_segregate}"`
	Root          string   `placeholder:"NODE" help:"${learn_root}"`
	Score         string   `placeholder:"NAME" help:"${learn_score}"`
	MaxParents    string   `placeholder:"N" help:"${learn_parent_limit}"`
	Alpha         string   `placeholder:"X" help:"${learn_alpha}"`
	Steps         string   `placeholder:"N" help:"${learn_mcmc_steps}"`
	BurnIn        string   `placeholder:"N" help:"${learn_mcmc_burn_in}"`
	Chains        string   `placeholder:"N" help:"${learn_mcmc_chains}"`
	Seed          string   `placeholder:"N" help:"${learn_seed}"`
	Gates         string   `placeholder:"FILE" help:"Also write each node's gate to this file (the default learner)."`
	Sensors       string   `placeholder:"FILE" help:"Also write each sensor's false-alert and miss rates to this file (the default learner, on noisy samples)."`
	Episodes      string   `placeholder:"FILE" help:"Also write the logs' episodes to this file, as a table of samples."`
	settingFlags
	methodsFlag
	threadsFlag
}

func (c learnCommand) Run(ctx context.Context, console console) error {
	done, err := console.executeFlags(ctx, learning.FromAlerts, c.threads(), c.after([]flag{
		c.data(), set("--networks", "networks", c.Networks), set("--node", "node", c.Node), set("--names", "names", c.Names), set("--links", "links", c.Links),
		set("--column", "columns", c.Column...), set("--year", "year", c.Year), set("--zone", "zone", c.Zone),
		set("--compromised", "compromised", c.Compromised...), set("--numbers", "numbers", c.Numbers), set("--bins", "bins", c.Bins),
		set("--algorithm", "learners", c.Algorithm), set("--order", "order", c.Order), set("--prior", "prior", c.Prior),
		set("--prior-strength", "prior_strength", c.PriorStrength), set("--nodes", "node_table", c.Nodes),
		set("--segregate", "segregate", strconv.FormatBool(c.Segregate)),
		set("--root", "root", c.Root), set("--score", "score", c.Score), set("--max-parents", "parent_limit", c.MaxParents), set("--alpha", "alpha", c.Alpha),
		set("--steps", "mcmc_steps", c.Steps), set("--burn-in", "mcmc_burn_in", c.BurnIn), set("--chains", "mcmc_chains", c.Chains), set("--seed", "seed", c.Seed),
	}))
	if err != nil {
		return err
	}
	if err := done.printTable(ctx, "edges", console.out); err != nil {
		return err
	}
	return errors.Join(done.saveTable(ctx, "gates", c.Gates), done.saveTable(ctx, "sensors", c.Sensors), done.saveTable(ctx, "episodes", c.Episodes))
}

// data gives one file as samples, which are read as a log if they are one.
func (c learnCommand) data() flag {
	if info, err := os.Stat(c.Files[0]); len(c.Files) == 1 && (err != nil || !info.IsDir()) {
		return set("", "samples", c.Files...)
	}
	return set("", "logs", c.Files...)
}
