package alertlog

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"credence/internal/sharedtest"
)

const (
	snort2Fast = "10/17-12:50:12.5  [Drop] [**] [1:7:1] <eth0> Trip [**] [Classification: Misc] [Priority: 2] {TCP} 10.0.0.2:555 -> 10.0.0.5:20000\n"
	snort3Fast = "21/03/04-01:02:03.000000 [**] [1:8:1] \"Ping\" [**] [Priority: 3] [AppID: ICMP] {ICMP} ::1:80 -> ::2\n"
	snort2Full = "[**] [1:9:0] Operate [**]\n[Classification: Misc] [Priority: 1] \n" +
		"03/04/21-01:02:03.000000 00:00:00:AA:00:22 -> 00:00:00:AA:00:25 type:0x86DD len:0x3C\n" +
		"::1:80 -> ::2:20000 TCP TTL:128 TOS:0x0\n***AP*** Seq: 0x6\n[Xref => http://example.com]\n\n"
	snort3Full = "[**] [112:4:1] \"(arp_spoof) overwrite\" [**]\r\n[Priority: 3] \r\n\r\n10/17-12:50:12.000000 \r\n"
	eveLine    = `{"timestamp":"2020-10-17T12:00:00.000001+0200","event_type":"alert","src_ip":"::1","src_port":1,"dest_ip":"::2","dest_port":2,` +
		`"proto":"UDP","alert":{"gid":1,"signature_id":5,"signature":"Scan","category":"Recon","severity":2}}` + "\n"
	zeekJSON = `{"ts":1602936000.25,"note":"Scan::Port_Scan","msg":"Many ports","src":"10.0.0.9","dst":"10.0.0.5","p":22,"proto":"tcp"}` + "\n"
	zeekTSV  = "#separator \\x09\n#unset_field\t-\n#fields\tts\tnote\tmsg\tsrc\tp\n1602936000.000000\tA::B\ta\\x09b\\\\x41\t10.0.0.9\t-\n"
)

var central = Clock{Year: 2020, Zone: fixedZone(-5 * time.Hour)}

func show(a Alert) string {
	end := func(e End) string {
		if e == (End{}) {
			return ""
		}
		return net.JoinHostPort(e.Host, fmt.Sprint(e.Port))
	}
	return fmt.Sprintf("%s|%s|%s|%s|%s|%d|%s|%s", a.Time.Format(time.RFC3339Nano),
		a.Signature, a.Message, a.Class, a.Protocol, a.Priority, end(a.Source), end(a.Destination))
}

func TestFormats(t *testing.T) {
	for log, want := range map[string]string{
		snort2Fast: "2020-10-17T17:50:12.5Z|1:7|Trip|Misc|TCP|2|10.0.0.2:555|10.0.0.5:20000",
		snort3Fast: "2021-03-04T06:02:03Z|1:8|Ping||ICMP|3|[::1:80]:0|[::2]:0",
		snort2Full: "2021-03-04T06:02:03Z|1:9|Operate|Misc|TCP|1|[::1]:80|[::2]:20000",
		snort3Full: "2020-10-17T17:50:12Z|112:4|(arp_spoof) overwrite|||3||",
		eveLine:    "2020-10-17T10:00:00.000001Z|1:5|Scan|Recon|UDP|2|[::1]:1|[::2]:2",
		zeekJSON:   "2020-10-17T12:00:00.25Z|Scan::Port_Scan|Many ports||TCP|0|10.0.0.9:0|10.0.0.5:22",
		zeekTSV:    "2020-10-17T12:00:00Z|A::B|a\tb\\x41|||0|10.0.0.9:0|",
	} {
		var zipped bytes.Buffer
		zipper := gzip.NewWriter(&zipped)
		if _, err := zipper.Write([]byte(log)); err != nil || zipper.Close() != nil {
			t.Fatal("cannot gzip the log")
		}
		for _, file := range []string{log, "\ufeff\n" + log, zipped.String()} {
			alerts, notes, err := Read(t.Context(), "f", strings.NewReader(file), Options{Clock: central})
			if err != nil || len(notes) > 0 || len(alerts) != 1 || show(alerts[0]) != want || !IsSensorLog(t.Context(), strings.NewReader(file)) {
				t.Errorf("%q: got %v, %v, %v, want %s", file, alerts, notes, err, want)
			}
		}
	}
}

func TestOtherFilesAreNotSensorLogs(t *testing.T) {
	for _, file := range []string{"time,note\n1,2\n", "time,score,text\n1,2,a [**] b [**]\n", "time,signature\n1,Scan\n", "\xd4\xc3\xb2\xa1\x00"} {
		if IsSensorLog(t.Context(), strings.NewReader(file)) {
			t.Errorf("%q is taken for a log", file)
		}
	}
}

func TestUnreadableLinesAreReported(t *testing.T) {
	for line, want := range map[string]string{
		"something else":      "expected an alert",
		"\x00\x00":            "this is not UTF-8",
		"[**] [1:1:1] a [**]": "the alert is not followed by a time",
		snort2Fast[:50]:       "the alert is cut off",
		eveLine[:50]:          "expected one whole JSON record",
		"13" + snort2Fast[2:]: `"13/17-12:50:12.5" is not a time`,
		strings.Replace(snort2Fast, ":555", ":99999", 1): `"10.0.0.2:99999" is not an IP address`,
	} {
		alerts, notes, err := Read(t.Context(), "f", strings.NewReader(snort2Fast+line+"\n"+snort2Fast), Options{Clock: central})
		if err != nil || len(alerts) != 2 || len(notes) != 1 || !strings.HasPrefix(notes[0], "Left out line 2: "+want) {
			t.Errorf("%q: got %d alerts, %q, %v", line, len(alerts), notes, err)
		}
	}
}

func readFile(t *testing.T, path string) (text string, alerts []Alert) {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	alerts, notes, err := Read(t.Context(), path, bytes.NewReader(content), Options{Clock: central})
	notes = slices.DeleteFunc(notes, func(note string) bool { return strings.Contains(note, "not an alert") })
	if err != nil || len(notes) > 0 || !IsSensorLog(t.Context(), bytes.NewReader(content)) {
		t.Fatalf("%s: %v, %v", path, notes, err)
	}
	return string(content), alerts
}

func TestPublicLogs(t *testing.T) {
	for _, c := range []struct {
		file        string
		count, pick int
		want        string
	}{
		{"snort2_fast.log", 74, 0, "2020-04-27T09:02:15.115613Z|1:1000002|A Suspected Inbound ICMP Echo Request Flood Attack may be in operation!!!" +
			"|Attempted Denial of Service|ICMP|2|192.168.56.101:0|192.168.56.102:0"},
		{"snort3_fast.log", 4, 3, "2021-02-05T04:41:31.115933Z|1:20035|MALWARE-CNC outbound connection" +
			"|Attempted Information Leak|TCP|1|[2001:df1:c200:c::35]:60884|[2001:4860:4860::8888]:80"},
		{"suricata_eve.json", 4, 0, "2022-07-10T23:50:05.533101Z|1:2024468|ET WEB_SPECIFIC_APPS OGNL Expression Injection (CVE-2017-9791)" +
			"|Attempted User Privilege Gain|TCP|1|1.2.3.4:52812|127.0.0.1:80"},
		{"suricata_fast.log", 4, 3, "2022-07-11T15:29:32.251216Z|1:2008578|ET SCAN Sipvicious Scan" +
			"|Attempted Information Leak|UDP|2|89.248.163.216:5116|172.31.18.55:5060"},
		{"zeek_notice.log", 2, 0, "2014-03-13T21:20:03.293028Z|SSL::Certificate_Expired|Certificate CN=www.spidh.org,OU=COMODO SSL,OU=Domain Control Validated " +
			"expired at 2014-03-04-23:59:59.000000000||TCP|0|192.168.4.149:60539|87.98.220.10:443"},
	} {
		if _, alerts := readFile(t, sharedtest.Path(t, "files", "alerts", c.file)); len(alerts) != c.count {
			t.Errorf("%s: got %d alerts, want %d", c.file, len(alerts), c.count)
		} else if got := show(alerts[c.pick]); got != c.want {
			t.Errorf("%s: got %s", c.file, got)
		}
	}
}

func TestTestbedLogs(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(sharedtest.Path(t, "mitm", "RawFiles", "snort"), "*"))
	if len(paths) == 0 {
		t.Fatal("no logs")
	}
	for _, path := range paths {
		text, alerts := readFile(t, path)
		headings := len(alerts)
		addressed := slices.DeleteFunc(alerts, func(a Alert) bool { return a.Source.Host == "" || a.Protocol == "" })
		if headings != strings.Count(text, "[**] [") || len(addressed) != strings.Count(text, " -> ") {
			t.Errorf("%s: got %d alerts, %d with addresses", path, headings, len(addressed))
		}
	}
}
