package testbedfile

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"credence/internal/lists"
	"credence/internal/testbed"
)

func tableOf(header string, rows int, row func(i int) string) string {
	for i := range rows {
		header += "\n" + row(i)
	}
	return header
}

func readLabelled(t *testing.T, text string, options Options) (*testbed.Dataset, error) {
	open := func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }
	dataset, _, err := ReadTable(t.Context(), "t.csv", 0, open, options)
	return dataset, err
}

func featureNames(d *testbed.Dataset) string {
	return fmt.Sprint(lists.Map(d.Scenarios[0].Sensors[0].Features, func(f testbed.Feature) string { return f.Name }))
}

func TestNoLabelReachesTheFeatures(t *testing.T) {
	text := tableOf("n,src,proto,rate,rate,attack_cat,type,code,Result", 60, func(i int) string {
		rate := []string{"1.5", "Infinity", "", "7", "2"}[i%5]
		return fmt.Sprintf("%d,10.0.0.1,%s,%s,0,%s", i, []string{"tcp", "UDP"}[i%2], rate, []string{"x,a,0,Normal", "x,b,0,normal.", "y,c,4,A ttack"}[i%3])
	}) + "\n60,10.0.0.1,tcp,1,0,x,a,0,"
	folder := folderOf(t, map[string]string{"t.csv": text, ManifestName: `{"table": {"path": "t.csv", "label": "result"}}`})
	for path, roles := range map[string]Roles{folder: {}, filepath.Join(folder, "t.csv"): {Label: "RESULT"}} {
		d, err := Open(t.Context(), path, Options{Roles: roles})
		check(t, err)
		if got := featureNames(d); got != "[proto=tcp proto=udp rate]" || !d.Untimed() || len(d.Scenarios) != blockCount {
			t.Errorf("got the features %s in %d scenarios", got, len(d.Scenarios))
		}
		requireNotes(t, d.LeftOut.Notes(), "1 row: no label", `("type", "code"): it gives the label away`, "12 cells: infinite", `"n": an index`)
		fresh, err := readLabelled(t, "Rate;Proto\n3;icmp\n", Options{Layout: d.Table})
		if check(t, err); featureNames(fresh) != featureNames(d) {
			t.Errorf("a detector would read %s", featureNames(fresh))
		}
	}
}

func TestNormalLabelsAreInferredOnlyWherePlain(t *testing.T) {
	for spec, want := range map[string]string{
		"y 1 0": `normal is "0"`, "y 1.0 0.0 1": `normal is "0.0"`, "y DDoS BENIGN Bot": `normal is "BENIGN"`, "y Attack Natural": `normal is "Natural"`,
		"y TRUE FALSE": `normal is "FALSE"`, "y -1 1": `holds "-1" (10), "1" (10)`, "y 0 1 2": "not plain", "is_normal 0 1": "not plain", "y red teal": "not plain",
		"y normal": "needs both",
	} {
		fields := strings.Fields(spec)
		text := tableOf("v,"+fields[0], 20, func(i int) string { return fmt.Sprint(i%7, ",", fields[1+i%(len(fields)-1)]) })
		d, err := readLabelled(t, text, Options{Roles: Roles{Label: fields[0]}})
		if err != nil {
			d = &testbed.Dataset{Notes: []string{err.Error()}}
		}
		requireNotes(t, d.Notes, want)
	}
	if _, err := readLabelled(t, "v,Label\n1,0\n", Options{Roles: Roles{Label: "lable"}}); !strings.Contains(fmt.Sprint(err), `nearest names are "Label"`) {
		t.Errorf("got %v", err)
	}
}

func TestSplitsKeepRowsTogether(t *testing.T) {
	for name, c := range map[string]struct {
		header string
		row    func(i int) string
		want   string
	}{
		"sorted":  {"y", func(i int) string { return fmt.Sprint(i / 90) }, "[2/20 2/20 2/20 2/20 2/20]"},
		"groups":  {"Scenario,y", func(i int) string { return fmt.Sprint(i%2, ",", i/50) }, "[25/50 25/50]"},
		"attacks": {"time,y", func(i int) string { return fmt.Sprint(1700000010+15*i, ",", (i+15)%40/30) }, "[10/25 0/15 10/25 0/15 5/20]"},
		"moments": {"time,y", func(i int) string { return fmt.Sprint(1700000010+i/25*60, ",", i/25%2) }, "[0/25 25/25 0/25 25/25]"},
	} {
		d, err := readLabelled(t, tableOf("v,"+c.header, 100, func(i int) string { return fmt.Sprint(i%7, ",", c.row(i)) }), Options{Roles: Roles{Label: "y"}})
		check(t, err)
		got := lists.Map(d.Scenarios, func(s testbed.Scenario) string {
			rows := s.Sensors[0]
			for i, at := range rows.Times {
				if slices.ContainsFunc(s.Attacks, func(a testbed.Interval) bool { return a.Contains(at + int64(7500*time.Millisecond)) }) != rows.Labels[i] {
					t.Errorf("%s: the window of row %d of %s lacks its label", name, i, s.Name)
				}
			}
			return fmt.Sprint(len(lists.Where(rows.Labels, func(attack bool) bool { return attack })), "/", len(rows.Labels))
		})
		if fmt.Sprint(got) != c.want {
			t.Errorf("%s: got the attacks and rows %v", name, got)
		}
	}
}
