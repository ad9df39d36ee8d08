package e2e

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	. "credence/internal/site/sitetest"
)

func TestDroppedFilesLeadToABaselineAndItsUse(t *testing.T) {
	t.Parallel()
	var table strings.Builder
	table.WriteString("time,level,flow\n")
	for row := range 400 {
		level := math.Sin(float64(row) / 7)
		fmt.Fprintf(&table, "%s,%.3f,%.3f\n", time.Unix(1.7e9+int64(row)*60, 0).UTC().Format(time.RFC3339), level, 2*level+float64(row%5)/100)
	}
	plant := WriteFile(t, "<b>plant.csv", table.String())
	s := startServer(t, "--base-path", "/lab")
	b := signIn(t, s)
	b.upload("#drop [type=file]", plant, WriteFile(t, "manual.pdf", "%PDF-1.7\n"))
	b.read("#drop ul", "<b>plant.csv")
	b.read("#drop ul", "2 signals")
	b.read("#drop .fault", "This is a PDF document.")
	b.click(`#offers [value="baseline"]`)
	b.see(finished)
	b.read("#answer", "The baseline watches each signal's range")

	// Going back finds the files still there, and now a detector for them.
	b.back()
	b.click(`#offers [value="detect"]`)
	b.read("#files-files", "<b>plant.csv")

	b.open(s.Base)
	b.upload("#drop [type=file]", WriteFile(t, "manifest.json", `{"scenarios": [{"name": "a", "files": [{"path": "<b>plant.csv", "location": "plant"}]}]}`))
	b.click(`#offers [value="manifest"]`)
	b.read("#offers .notice", "plant.csv, which is not among the files")
	b.upload("#drop [type=file]", plant)
	b.see(`#offers [value="baseline"]`)
	b.click(`#offers [value="manifest"]`)
	b.read(".scenario", "400 rows")
}
