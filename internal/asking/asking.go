// Package asking answers questions about a stored graph: what is compromised,
// by which paths, and what to do about it.
package asking

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/semaphore"

	"credence/internal/bayes"
	"credence/internal/bayes/infer"
	"credence/internal/bayes/risk"
	"credence/internal/lists"
	"credence/internal/memo"
	"credence/internal/view"
)

// Question is what a page's URL asks.
type Question struct {
	// Evidence holds texts such as "A=compromised" and "B=safe~0.8".
	Evidence []string
	risk.Request
	// Advise asks for the Request's advice, which costs more than the rest.
	Advise bool
}

// Link returns the address of the same question with other values of one key.
type Link func(key string, values ...string) string

// The keys of a question that an answer's links change.
const (
	EvidenceKey = "evidence"
	WithoutKey  = "without"
)

const (
	pathsPerAsset = 3
	// So many results of each kind are kept, within keptNodes nodes in all.
	keptResults = 32
	keptNodes   = 100_000
	// adviceAtOnce bounds the searches, each of which holds thousands of worlds.
	adviceAtOnce = 2
)

// Service remembers its latest results, so that sorting or paging an answer computes nothing again.
type Service struct {
	networks  func(context.Context, view.Graph) (*infer.Network, error)
	findings  *memo.Cache[string, *findings]
	advice    *memo.Cache[string, *risk.Advice]
	searching *semaphore.Weighted
}

// NewService returns a service that gets its graphs compiled by networks.
func NewService(networks func(context.Context, view.Graph) (*infer.Network, error)) *Service {
	return &Service{
		networks:  networks,
		findings:  memo.NewWeighed[string](keptResults, keptNodes, func(f *findings) int { return len(f.model.Nodes) }),
		advice:    memo.NewWeighed[string](keptResults, keptNodes, func(a *risk.Advice) int { return len(a.AfterPlan.Marginals) }),
		searching: semaphore.NewWeighted(adviceAtOnce),
	}
}

// findings are what follows from the evidence alone.
type findings struct {
	network *infer.Network
	model   *bayes.Model
	// texts are the pieces of evidence that are used, and evidence the same as read.
	texts    []string
	evidence []infer.Evidence
	// refusal names the other pieces, of which refused were read but cannot hold.
	refusal   error
	refused   []infer.Evidence
	posterior infer.Posterior
	paths     []risk.Path
}

// Ask answers a question. It leaves out each piece of evidence that cannot be
// read, or cannot hold beside those before it.
func (s *Service) Ask(ctx context.Context, graph view.Graph, question Question, link Link) (view.Answer, error) {
	a, err := s.answer(ctx, graph, question)
	if err != nil {
		return view.Answer{}, err
	}
	a.link = link
	shown := a.view(graph.Name)
	shown.Refusal = a.faults()
	return shown, nil
}

func (s *Service) answer(ctx context.Context, graph view.Graph, question Question) (a answer, err error) {
	a.request = question.Request
	a.findings, err = s.findings.Get(ctx, fmt.Sprintf("%s %q", graph.SHA256, question.Evidence), func(ctx context.Context) (*findings, error) {
		network, err := s.networks(ctx, graph)
		if err != nil {
			return nil, err
		}
		return find(ctx, network, question.Evidence)
	})
	if err != nil || !question.Advise || len(a.assets()) == 0 {
		return a, err
	}
	a.advice, err = s.advice.Get(ctx, fmt.Sprintf("%s %q %#v", graph.SHA256, a.texts, a.request), func(ctx context.Context) (*risk.Advice, error) {
		if err := s.searching.Acquire(ctx, 1); err != nil {
			return nil, err
		}
		defer s.searching.Release(1)
		advice, err := risk.Advise(ctx, a.network, a.evidence, a.posterior, a.request)
		return &advice, err
	})
	return a, err
}

// faults names the parts of the question that were not used.
func (a answer) faults() error {
	return errors.Join(a.refusal, errors.Join(lists.Map(a.request.Unknown(a.model), func(action string) error {
		return fmt.Errorf(`%q is not ruled out: this graph has no such action; write "patch NAME" or "isolate NODE" as its tables do`, action)
	})...))
}

func find(ctx context.Context, network *infer.Network, texts []string) (*findings, error) {
	f := &findings{network: network, model: network.Model()}
	if f.observe(ctx, texts) != nil {
		if err := f.observe(ctx, nil); err != nil {
			return nil, err
		}
		f.refusal = f.observeEach(ctx, texts)
	}
	f.paths = risk.Paths(network, f.posterior, f.evidence, pathsPerAsset)
	return f, ctx.Err()
}

// observe replaces the evidence, unless it gives an error.
func (f *findings) observe(ctx context.Context, texts []string) error {
	evidence, err := ParseEvidence(f.model, texts)
	if err != nil {
		return err
	}
	posterior, err := f.network.Posteriors(ctx, evidence)
	if err == nil {
		f.texts, f.evidence, f.posterior = texts, evidence, posterior
	}
	return err
}

func (f *findings) observeEach(ctx context.Context, texts []string) error {
	var faults []error
	for _, text := range texts {
		if err := f.observe(ctx, append(slices.Clip(f.texts), text)); err != nil {
			parsed, _ := ParseEvidence(f.model, []string{text})
			f.refused, faults = append(f.refused, parsed...), append(faults, fmt.Errorf("%s is not used: %w", text, err))
		}
	}
	return errors.Join(faults...)
}
