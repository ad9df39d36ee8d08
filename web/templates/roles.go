package templates

import (
	"context"

	"credence/internal/person"
)

// CanEdit reports whether the page's reader may change things. Viewers and
// the readers of a share link may not.
func CanEdit(ctx context.Context) bool { return person.Has(ctx, person.Member) }

func isAdmin(ctx context.Context) bool { return person.Has(ctx, person.Admin) }
