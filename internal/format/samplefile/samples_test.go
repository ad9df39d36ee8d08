package samplefile

import (
	"encoding/csv"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"credence/internal/bayes"
	"credence/internal/sharedtest"
)

// show writes samples column by column, as "a=0,1 b=1,".
func show(samples *bayes.Samples) string {
	var columns []string
	for column, name := range samples.Names() {
		cells := make([]string, samples.Rows())
		for row := range cells {
			cells[row] = samples.Cell(row, column)
		}
		columns = append(columns, name+"="+strings.Join(cells, ","))
	}
	return strings.Join(columns, " ")
}

// numbered returns a header and n rows, in which %d is the row's number.
func numbered(header, row string, n int) string {
	var file strings.Builder
	file.WriteString(header + "\n")
	for i := range n {
		file.WriteString(strings.ReplaceAll(row, "%d", fmt.Sprint(i)) + "\n")
	}
	return file.String()
}

func TestReadSamples(t *testing.T) {
	const plain = "a=0,1,1 b=1,0,"
	for _, c := range []struct{ file, want, note string }{
		{"a,b\n0,1\n1,0\n1,\n", plain, ""},
		{"a;b\n-0.0;1,0\n1.0;0\n1;NA\n", plain, ""},
		{"a,b\nFALSE,Yes\ntrue,NO\nTrue,n/a\n", plain, ""},
		{"a,b\n0,yes\n1,no\n1,None\n", plain, `Read "None" in column "b" as unobserved`},
		{",a,b\n0,0,1\n1,1,0\n2,1,\n", plain, ": an index"},
		{"ID,a,b\n7,0,1\n3,1,0\n9,1,\n", plain, ": an index"},
		{"a,seen,b\n0,01/02/2024,1\n1,01/02/2024,0\n1,01/03/2024,\n", plain, ": a time"},
		{"Time (s),a,b\n0.5,0,1\n1,1,0\n1.5,1,\n", plain, ": a time"},
		{"a,b,c\n0,1,\n1,0,\n1,,\n", plain, ": empty"},
		{"pain\nNone\nMild\nMILD\nnone\nSevere\n", "pain=None,Mild,Mild,None,Severe", ""},
		{"vote\nyes\nno\nmaybe\n", "vote=yes,no,maybe", ""},
		{"time,id\n0,0\n1,0.5\n1,1\n2,1\n", "time=0,1,1,2 id=0,0.5,1,1", ""},
	} {
		samples, notes, err := ReadSamples(t.Context(), "f", strings.NewReader(c.file), Meaning{})
		if err != nil {
			t.Errorf("%q: %v", c.file, err)
			continue
		}
		note := strings.Join(notes, " ")
		if got := show(samples); got != c.want || !strings.Contains(note, c.note) || c.note == "" && note != "" {
			t.Errorf("%q: got %s with notes %q, want %s with %q", c.file, got, notes, c.want, c.note)
		}
	}
}

func TestLongIndexIsLeftOut(t *testing.T) {
	samples, _, err := ReadSamples(t.Context(), "f", strings.NewReader(numbered("step,host,a", "%d,h%d,1", 1000)), Meaning{})
	if err != nil || !slices.Equal(samples.Names(), []string{"a"}) || samples.Rows() != 1000 {
		t.Fatalf("got %v, %v", samples, err)
	}
}

func TestSampleFaults(t *testing.T) {
	for file, want := range map[string]string{
		"Hello, this is no data.\n": "f: this is not a table",
		"a b\n0 1\n1 1\n":           "f: this is not a table: no comma",
		"a,b\n":                     "f: the table has no rows",
		"a,,b\n0,1,0\n":             "f, column 2: the column has values but no name",
		numbered("a,load", "1,%d.5", 8) + "1,high\n":   `f, line 10, column 2 (load): "high" stands among continuous values`,
		numbered("a,load", "1,%d.5", 300) + "1,high\n": `f, line 302, column 2 (load): "high" stands among continuous values`,
		numbered("a,b", "1,0", 20) + "1,ture\n0,1\n":   `f, line 22, column 2 (b): "ture" stands alone`,
		numbered("id,b", "%d,1", 300) + "Total,300\n":  "f, line 302: the last row holds totals",
		numbered("id,time", "%d,2020-10-17 10:00", 20): "f: no column holds a node's states",
	} {
		if _, _, err := ReadSamples(t.Context(), "f", strings.NewReader(file), Meaning{}); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %q", file, err, want)
		}
	}
}

func TestAlarmAgreesWithEncodingCSV(t *testing.T) {
	file, err := os.ReadFile(sharedtest.Path(t, "golden", "learning", "alarm.csv"))
	if err != nil {
		t.Fatal(err)
	}
	want, err := csv.NewReader(strings.NewReader(string(file))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	samples, notes, err := ReadSamples(t.Context(), "alarm.csv", strings.NewReader(string(file)), Meaning{})
	if err != nil || !strings.Contains(strings.Join(notes, " "), `In FIO2: "LOW" is taken as compromised`) ||
		!slices.Equal(samples.Names(), want[0]) || samples.Rows() != len(want)-1 {
		t.Fatalf("notes %q, error %v", notes, err)
	}
	truth := strings.NewReplacer("TRUE", "1", "FALSE", "0")
	for row, cells := range want[1:] {
		for column, cell := range cells {
			if got := samples.Cell(row, column); got != truth.Replace(cell) {
				t.Fatalf("row %d, column %d: got %q for %q", row, column, got, cell)
			}
		}
	}
}

var orderNodes = []string{"a", "B", "host c"}

func TestReadOrder(t *testing.T) {
	for file, want := range map[string]string{
		"host c\na\nB\n": "[2 0 1]",
		"\ufeffNode\r\n\"HOST C\"\r\n\r\n# next\r\n A ,\r\nb": "[2 0 1]",
		"a\n\nx\n":  `f, line 3: "x" is not a node`,
		"a\nB\nA\n": `f, line 3: node "a" already stands on line 1`,
		"B\n":       `f, line 1: the order ends without "a", "host c"`,
	} {
		order, err := ReadOrder(t.Context(), "f", strings.NewReader(file), orderNodes)
		got := fmt.Sprint(order)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%q: got %s, want %s", file, got, want)
		}
	}
}

func FuzzSamples(f *testing.F) {
	f.Add(",a,b,time\n0,yes,None,2020-10-17\n1,no,1.0,2020-10-18\n2,maybe,NA,2020-10-19\n")
	f.Fuzz(func(t *testing.T, file string) {
		samples, _, err := ReadSamples(t.Context(), "f", strings.NewReader(file), Meaning{})
		if err != nil {
			return
		}
		for column, name := range samples.Names() {
			if name == "" || len(samples.States(column)) == 0 {
				t.Fatalf("column %q has the states %q", name, samples.States(column))
			}
		}
	})
}

func FuzzOrder(f *testing.F) {
	f.Add("node\nhost c\n\"a\"\nb\n")
	f.Fuzz(func(t *testing.T, file string) {
		order, err := ReadOrder(t.Context(), "f", strings.NewReader(file), orderNodes)
		if slices.Sort(order); err == nil && !slices.Equal(order, []int{0, 1, 2}) {
			t.Fatalf("%v is no permutation", order)
		}
	})
}
