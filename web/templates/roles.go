package templates

import (
	"context"

	"credence/internal/auth"
)

// CanEdit reports whether the page's reader may change things. Viewers and
// the readers of a share link may not.
func CanEdit(ctx context.Context) bool { return auth.Has(ctx, auth.Member) }

func isAdmin(ctx context.Context) bool { return auth.Has(ctx, auth.Admin) }
