package runs

import (
	"context"
	"errors"
	"strings"
	"unicode/utf8"

	"credence/internal/compare"
	"credence/internal/person"
	"credence/internal/record"
	"credence/internal/refusal"
)

const maxShareLabel = 200

var errNoLink = refusal.NotFound.Errorf("This link does not work: it is mistyped or revoked, or its run was deleted.")

// Shareable returns the runs that a link would open: one, or several to compare.
func (s *Service) Shareable(ctx context.Context, ids []string) ([]record.Run, error) {
	if len(ids) < 1 || len(ids) > compare.MaxRuns || len(distinct(ids)) < len(ids) {
		return nil, refusal.Field("runs", "a link opens 1 to %d different runs", compare.MaxRuns)
	}
	return findAll(ctx, ids, s.Get)
}

// Share makes a read-only link. Its token cannot be had again.
func (s *Service) Share(ctx context.Context, ids []string, label string) (_ record.Share, token string, err error) {
	share := record.Share{Runs: ids, Label: strings.TrimSpace(label)}
	if _, err := s.Shareable(ctx, ids); err != nil {
		return share, "", err
	}
	if utf8.RuneCountInString(share.Label) > maxShareLabel {
		return share, "", refusal.Field("label", "takes at most %d characters", maxShareLabel)
	}
	return s.db.CreateShare(ctx, person.Of(ctx), share)
}

// Linked returns the runs that a link's token opens.
func (s *Service) Linked(ctx context.Context, token string) ([]record.Run, error) {
	share, err := s.db.Share(ctx, token)
	if errors.Is(err, refusal.ErrNotFound) || share.Stopped != "" {
		return nil, errNoLink
	}
	if err != nil {
		return nil, err
	}
	return findAll(ctx, share.Runs, s.Get)
}
