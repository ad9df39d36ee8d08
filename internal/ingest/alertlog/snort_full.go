package alertlog

import (
	"context"
	"io"
	"math"
	"time"

	"credence/internal/ingest/textfile"
)

// ReadSnortFull reads a log in the year and zone of near.
func ReadSnortFull(ctx context.Context, name string, r io.Reader, near time.Time) ([]Alert, error) {
	alerts, _, err := Read(name, textfile.Guard(ctx, r, math.MaxInt64), Clock{Year: near.Year(), Zone: near.Location()})
	return alerts, err
}
