package samplefile

import (
	"fmt"
	"strings"
	"testing"
)

// checkReads compares what read gives, or its error, with the start of each wanted text.
func checkReads[Row any](t *testing.T, read func(file string) ([]Row, error), wants map[string]string) {
	t.Helper()
	for file, want := range wants {
		rows, err := read(file)
		got := fmt.Sprint(rows)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%q: got %s, want %s", file, got, want)
		}
	}
}

func TestReadEdges(t *testing.T) {
	checkReads(t, func(file string) ([]NamedEdge, error) { return ReadEdges(t.Context(), "f", strings.NewReader(file)) }, map[string]string{
		"from,to\n":                                            "[]",
		"from,to\na,b\n\nb,c\n":                                "[{a b 0 NaN 2} {b c 0 NaN 4}]",
		"attacker,target\nb,c\n":                               "[{attacker target 0 NaN 1} {b c 0 NaN 2}]",
		"a,b,0.5,required\n":                                   "[{a b 1 0.5 1}]",
		"a,b,forbidden\nb,c,\n":                                "[{a b 2 NaN 1} {b c 0 NaN 2}]",
		"Child;Parent;Kind\nb;a;REQUIRED\n":                    "[{a b 1 NaN 2}]",
		"source;target;probability\na;b;0,5\nb;c;80 %\n":       "[{a b 0 0.5 2} {b c 0 0.8 3}]",
		"from,to,gate,probability,confidence\na,b,OR,0.3,1":    "[{a b 0 1 2}]",
		"Known edges\n\na,b\nb,c\n":                            "[{a b 0 NaN 3} {b c 0 NaN 4}]",
		"\n\na,b,maybe\n":                                      "f, line 3, column 3",
		"Src,Dst\n'=a,\"'-b\"\n'c,'@d\n":                       "[{=a -b 0 NaN 2} {'c @d 0 NaN 3}]",
		"src,dst,port,action\na,b,443,allow\n":                 "f: by its columns (dst, action, port)",
		"from,to,rule\na,b,DENY\n":                             "f: by its columns (rule)",
		"source,target,orig_bytes\na,b,1\n":                    "f: by its columns (orig_bytes)",
		"Source,Destination,Protocol\na,b,TCP\n":               "f: by its columns (Destination, Protocol)",
		"time,source,target\n2024-01-02 10:00:00,a,b\n":        "f: by its columns (time)",
		"src_ip,dst_ip\n10.0.0.1,10.0.0.2\n":                   "f: the table starts with",
		"src,dst,note,weight\ndrop,block,seen,2\n":             "[{drop block 0 NaN 2}]",
		"from,to,port,protocol,added\na,b,22,ssh,2024-01-02\n": "[{a b 0 NaN 2}]",
		"from,to,time\na,b,3\n":                                "[{a b 0 NaN 2}]",
		"from,dest\na,b\n":                                     "f: the table starts with",
		"a -> b\n":                                             "f: the table starts with",
		"a,b,\n\nb,c,required\n":                               "f: the table starts with",
		"from,to\na,b\nb,\nc,d\n":                              "f, line 3, column 2 (to): the edge lacks a node",
		"from,to,kind\na,b,maybe\n":                            `f, line 2, column 3 (kind): "maybe" is no kind`,
		"from,to,confidence\na,b,80\n":                         `f, line 2, column 3 (confidence): "80" is not a probability`,
	})
}

func TestReadNodeTable(t *testing.T) {
	checkReads(t, func(file string) ([]NodeRow, error) { return ReadNodeTable(t.Context(), "f", strings.NewReader(file)) }, map[string]string{
		"Substation;Node;Tier\nNorth;a;0\nNORTH;b;\n;c;2,0\n": "[{a 0 North 2} {b -1 North 3} {c 2  4}]",
		"node,substation\na,1\n":                              "[{a -1 1 2}]",
		"node,level\na,1\n":                                   "f: the header is",
		"node,tier\na,1.5\n":                                  `f, line 2, column 2 (tier): "1.5" is not a tier`,
		"node,tier\na,1\na,2\n":                               `f, line 3, column 1 (node): node "a" already stands on line 2`,
	})
}

func TestNodeFinder(t *testing.T) {
	find := NodeFinder([]string{"Host", "host", "RTU 1", "=x"})
	for name, want := range map[string]int{"Host": 0, "host": 1, "rtu 1;": 2, "'=x": 3, "rtu": -1} {
		if got, ok := find(name); ok != (want >= 0) || ok && got != want {
			t.Errorf("%q: got %d, %v; want %d", name, got, ok, want)
		}
	}
}
