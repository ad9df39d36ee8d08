package library

import (
	"context"
	"time"
)

// EmptyBin removes for good the runs and items that were moved to the bin up to a time.
func (s *Service) EmptyBin(ctx context.Context, until time.Time) error {
	return s.db.EmptyBin(ctx, until)
}
