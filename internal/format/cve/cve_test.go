package cve

import (
	"bytes"
	"compress/gzip"
	"os"
	"strings"
	"testing"

	"credence/internal/sharedtest"
)

func TestScore(t *testing.T) {
	// The vectors' scores are those that NVD publishes.
	for text, want := range map[string]float64{
		"9.8": 0.98, "7,5": 0.75, "0": 0, "10": 1,
		"AV:N/AC:M/Au:N/C:N/I:P/A:N": 0.43, "(av:n/ac:l/au:n/c:p/i:p/a:p)": 0.75,
		"CVSS:3.0/AV:N/AC:L/PR:N/UI:R/S:C/C:L/I:L/A:L": 0.71, "cvss:3.1/av:n/ac:l/pr:n/ui:r/s:u/c:n/i:h/a:n": 0.65,
		"CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H/MC:L/MI:L/MA:L":                  0.73,
		"CVSS:4.0/AV:N/AC:L/AT:N/PR:N/UI:N/VC:L/VI:L/VA:L/SC:N/SI:N/SA:N/AU:Y/U:Amber": 0.69,
		// Ties round up, as in FIRST's calculators.
		"CVSS:4.0/AV:N/AC:L/AT:P/PR:H/UI:A/VC:N/VI:L/VA:H/SC:N/SI:L/SA:N":     0.57,
		"CVSS:4.0/AV:N/AC:L/AT:N/PR:N/UI:P/VC:H/VI:L/VA:N/SC:H/SI:H/SA:H":     0.86,
		"CVSS:4.0/AV:N/AC:L/AT:P/PR:L/UI:A/VC:L/VI:L/VA:N/SC:N/SI:N/SA:N/E:U": 0.04,
		"AV:L/AC:M/Au:S/C:P/I:P/A:N/E:F/RL:ND/RC:C":                           0.29,
		"AV:N/AC:L/Au:N/C:C/I:C/A:C/E:F":                                      0.95, "AV:N/AC:L/Au:N/C:C/I:C/A:C/TD:M/": 0.75,
		"AV:N/AC:L/Au:N/C:N/I:N/A:C/E:F/RL:OF/RC:C/CDP:H/TD:H/CR:M/IR:M/AR:H": 0.92,
	} {
		if got, err := Score(text, nil); err != nil || got.Probability != want {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		"": "from 0 to 10", "11": "from 0 to 10", "NaN": "from 0 to 10", "CVSS:3.1/AV:N": "not a CVSS vector",
		"AV:N/AC:L/Au:N/C:C/I:C": "value of A", "AV:N/AC:L/Au:N/C:C/I:C/A:C/A:N": "twice", "AV:N/AC:L/Au:N/C:C/I:C/A:C/Z:N": "no metric",
		"AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H": "must start with", "CVE-2010-2568": "upload an NVD file",
	} {
		if _, err := Score(text, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestReadNVD(t *testing.T) {
	var pages bytes.Buffer
	zipper := gzip.NewWriter(&pages)
	for _, name := range []string{"nvd_api2_v2_v30_v31.json", "nvd_api2_v40.json"} {
		page, err := os.ReadFile(sharedtest.Path(t, "files", "cvss", name))
		if err != nil {
			t.Fatal(err)
		}
		if _, err := zipper.Write(page); err != nil {
			t.Fatal(err)
		}
	}
	zipper.Close()
	database, err := ReadNVD(t.Context(), "nvd.json.gz", &pages)
	if err != nil {
		t.Fatal(err)
	}
	for id, want := range map[string]float64{"CVE-2020-8167": 0.65, "CVE-2021-22903": 0.61, "CVE-2021-3881": 0.98, "CVE-2024-5732": 0.98} {
		got, err := Score(strings.ToLower(id), database)
		if err != nil || got.Probability != want || got.CVE != id || !strings.HasPrefix(got.Vector, "CVSS:3.1/") {
			t.Errorf("%s: got %v, %v; want %v", id, got, err, want)
		}
	}
	if _, err := Score("CVE-1999-0001", database); err == nil || !strings.Contains(err.Error(), "not in nvd.json.gz") {
		t.Errorf("an unlisted CVE: %v", err)
	}
}

const smallNVD = `{"vulnerabilities":[{"cve":{"id":"CVE-2020-0001","metrics":{"cvssMetricV2":[{"cvssData":{"baseScore":5}}]}}}]}`

func TestReadNVDRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"": "expected the JSON", "[]": "expected the JSON", `{"CVE_Items":[]}`: "feed 1.1", "id,score": "not valid JSON",
		smallNVD[:50]: "cut off", smallNVD[:len(smallNVD)-2]: "cut off", smallNVD[:len(smallNVD)-1]: "cut off",
	} {
		if _, err := ReadNVD(t.Context(), "f", strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzScore(f *testing.F) {
	for _, text := range []string{
		"7.5", "CVE-2020-0001", "AV:N/AC:M/Au:N/C:N/I:P/A:N", "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H",
		"CVSS:4.0/AV:N/AC:L/AT:N/PR:N/UI:N/VC:L/VI:L/VA:L/SC:N/SI:N/SA:N",
	} {
		f.Add(text, smallNVD)
	}
	f.Fuzz(func(t *testing.T, text, file string) {
		database, _ := ReadNVD(t.Context(), "f", strings.NewReader(file))
		if rating, err := Score(text, database); err == nil && !isScore(10*rating.Probability) {
			t.Errorf("%q gives %v", text, rating)
		}
	})
}
