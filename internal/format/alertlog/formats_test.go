package alertlog

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"
)

// stream reads a log as the learner does.
func stream(t testing.TB, log string, options Options) (alerts []Alert, format string, notes []string, err error) {
	t.Helper()
	r, err := Open(t.Context(), "f", strings.NewReader(log), options)
	if err != nil {
		return nil, "", nil, err
	}
	defer r.Close()
	for alert, err := range r.All() {
		if err != nil {
			return alerts, r.Format(), r.Notes(), err
		}
		alerts = append(alerts, alert)
	}
	return alerts, r.Format(), r.Notes(), nil
}

// gist shows what learning and watching use of an alert.
func gist(a Alert) string {
	return fmt.Sprintf("%s|%s|%s|%s>%s|%s|%s", a.Time.Format("2006-01-02 15:04:05.999"), a.Name(), a.Class, a.Attacker(), a.Target(), a.Host, a.Sensor)
}

const (
	eveBody     = `"event_type":"alert","src_ip":"10.0.0.9","dest_ip":"10.0.0.5","alert":{"gid":"1","signature_id":"5","signature":"Scan","category":"Recon"}`
	eveRecord   = `{"timestamp":"2024-03-04T12:00:01.500000+0000",` + eveBody + `}`
	scanDetails = ` [Classification: Recon] [Priority: 2] {TCP} 10.0.0.9:1 -> 10.0.0.5:22`
	fastScan    = `03/04-07:00:01.500000 [**] [1:5:1] Scan [**]` + scanDetails
	scan        = "2024-03-04 12:00:01.5|Scan|Recon|10.0.0.9>10.0.0.5|"
)

var samples = []struct{ name, log, format, want string }{
	{"EVE's host", `{"timestamp":"2024-03-04T12:00:01.5+0000","host":"ids",` + eveBody + `}`, "Suricata EVE", scan + "|ids"},
	{"EVE's target", strings.Replace(eveRecord, `"gid"`, `"source":{"ip":"10.0.0.5"},"target":{"ip":"10.0.0.9"},"gid"`, 1),
		"Suricata EVE", "2024-03-04 12:00:01.5|Scan|Recon|10.0.0.5>10.0.0.9||"},
	{"EVE from jq", strings.NewReplacer("{", "{\n", ",", ",\n").Replace(eveRecord), "Suricata EVE", scan + "|"},
	{"Zeek near 1970", `{"ts":12.25,"note":"A::B","msg":"one of many"}`, "Zeek notices", "1970-01-01 00:00:12.25|A::B||>||"},
	{"Snort 3's default fields", `{ "timestamp" : "03/04-12:00:01.500000", "pkt_num" : 5, "proto" : "ICMP", "dir" : "C2S", ` +
		`"src_ap" : "2001:db8::1:0", "dst_ap" : "2001:db8::2:0", "rule" : "1:5:2", "action" : "allow" }`,
		"Snort 3 JSON", "2024-03-04 12:00:01.5|1:5||2001:db8::1>2001:db8::2||"},
	{"Snort 3's other fields", `{ "seconds" : 1709553601, "timestamp" : "03/04-07:00:01.500000", "class" : "Recon", "msg" : "Scan", "gid" : 1, "sid" : 5, ` +
		`"src_addr" : "10.0.0.5", "dst_addr" : "10.0.0.9", "target" : "10.0.0.5" }`, "Snort 3 JSON", scan + "|"},
	{"Wazuh", `{"timestamp":"2024-03-04T12:00:01.500+0000","rule":{"level":5,"description":"sshd: failed","id":"5710","groups":["syslog","sshd"]},` +
		`"agent":{"id":"002","name":"web"},"manager":{"name":"m"},"id":"1.2","data":{"srcip":"10.0.0.9","srcport":"1"},"location":"/var/log/auth.log"}`,
		"Wazuh", "2024-03-04 12:00:01.5|sshd: failed|syslog, sshd|10.0.0.9>web|web|"},
	{"Suricata in Wazuh", `{"timestamp":"2024-03-04T12:00:09.000+0000","rule":{"level":3,"description":"Suricata: Alert - Scan","id":"86601"},` +
		`"agent":{"name":"gate"},"data":` + eveRecord + `}`, "Wazuh", scan + "gate|"},

	{"EVE in RFC 3164", "<13>Feb 25 00:44:03 fw suricata[41]: " + eveRecord, "Suricata EVE", scan + "|fw"},
	{"EVE in a syslog file", "2024-03-04T12:00:02.1+00:00 fw suricata: @cee: " + eveRecord, "Suricata EVE", scan + "|fw"},
	{"EVE in RFC 5424", `212 <13>1 - fw suricata 41 - [meta note="a \] b"][x@1] ` + eveRecord, "Suricata EVE", scan + "|fw"},
	{"fast in RFC 5424", "<13>1 2024-03-04T12:00:03Z fw snort - - - " + fastScan, "Snort fast", scan + "|fw"},
	{"Snort's syslog", "Mar  4 12:00:01.5 fw snort[7]: [1:5:1] Scan" + scanDetails, "syslog", scan + "|fw"},
	{"Snort 3's syslog", `<38>Mar  4 12:00:01.5 snort: [1:5:1] "Scan"` + scanDetails, "syslog", scan + "|"},
	{"Suricata's syslog", "<174>1 2024-03-04T13:00:01.5+01:00 fw suricata 9 - - [Drop] [1:5:1] Ping [Classification: (null)] [Priority: 3] " +
		"{IPv6-ICMP} 2001:db8::1:128 -> 2001:db8::2:0", "syslog", "2024-03-04 12:00:01.5|Ping||2001:db8::1>2001:db8::2||fw"},

	{"Splunk's list", fmt.Sprintf(`[ {"preview":false,"result":{"_raw":%q,"host":"idx","source":"eve.json"}}]`, eveRecord), "Suricata EVE", scan + "|"},
	{"Splunk's lines", fmt.Sprintf(`{"result":{"_raw":%q,"_time":"2024-03-04T07:00:01.500-0500"}}`, fastScan), "Snort fast", scan + "|"},
	{"Splunk's CSV", "_raw,_time\n\"[**] [1:5:1] Scan [**]\n[Classification: Recon]\n03/04-07:00:01.5 10.0.0.9:1 -> 10.0.0.5:2\nTCP TTL:1\",1709553601",
		"Snort full", scan + "|"},
	{"Splunk's CIM", "_raw,_time,category,dest,dvc,eventtype,sid,signature,source,sourcetype,src\n" +
		"devname=a,2024-03-04T07:00:01.500-0500,Recon,10.0.0.5,fw,ids,5,Scan,udp:514,fortigate,10.0.0.9", "table", scan + "|fw"},
	{"Kibana", `"@timestamp","_id","rule.name","rule.category","source.ip","source.port","destination.ip","host.name","message"` + "\n" +
		`"Mar 4, 2024 @ 12:00:01.500",x,Scan,Recon,10.0.0.9,"52,812",10.0.0.5,"-",anything`, "table", scan + "|"},
	{"Elasticsearch", `{"_source":{"@timestamp":"2024-03-04T12:00:01.5Z","event":{"type":["allowed"]},"source":{"ip":"10.0.0.9"},` +
		`"destination":{"ip":["10.0.0.5"]},"suricata":{"eve":{"alert":{"signature":"Scan","category":"Recon"}}}}}`, "JSON", scan + "|"},
	{"Security Onion", "Timestamp,rule.name,rule.category,source.ip,destination.ip,observer.name\n" +
		"2024-03-04 13:00:01.500 +01:00,Scan,Recon,10.0.0.9,10.0.0.5,so", "table", scan + "|so"},
	{"QRadar", "Event Name,Log Source,Event Count,Time,Low Level Category,Source IP,Source Port,Destination IP,Username\n" +
		`Scan,Snort @ fw,1,"Mar 4, 2024, 12:00:01.5 PM",Recon,10.0.0.9,0,10.0.0.5,N/A`, "table", scan + "|Snort @ fw"},
	{"Sentinel", "TimeGenerated [UTC],AlertName,Description,CompromisedEntity,Tactics,ProviderName\n" +
		`"3/14/2024, 1:00:01.500 PM",Scan,Seen on dc1,dc1,Discovery,MDATP`, "table", "2024-03-14 13:00:01.5|Scan|Discovery|>dc1|dc1|MDATP"},
	{"ArcSight", "End Time;Name;Attacker Address;Target Address;Device Product;Priority\n4 Mar 2024 12:00:01 CET;Scan;10.0.0.9;10.0.0.5;Snort;9",
		"table", "2024-03-04 12:00:01|Scan||10.0.0.9>10.0.0.5||Snort"},
	{"Wazuh's dashboard", "timestamp\tagent.name\trule.description\trule.level\trule.id\nMar 4, 2024 @ 12:00:01.500\tweb\tsshd: failed\t5\t5710",
		"table", "2024-03-04 12:00:01.5|sshd: failed||>web|web|"},
	{"a date beside a time", "Alerts of March\n\ndate,time,signature,class,src,dst\n2024-03-04,12:00:01.5,Scan,Recon,10.0.0.9:4000,[::ffff:10.0.0.5]:22",
		"table", scan + "|"},
	{"flat JSON", `{"time":1709553601500,"Signature":"Scan","class":"Recon","source":"10.0.0.9","target":"10.0.0.5","host":null}`, "JSON", scan + "|"},
}

func TestSensorsWrappersAndExports(t *testing.T) {
	for _, c := range samples {
		alerts, format, notes, err := stream(t, c.log, Options{Clock: Clock{2024, time.UTC}})
		if err != nil || len(alerts) != 1 || len(notes) > 0 {
			t.Errorf("%s: got %v, %q, %v", c.name, alerts, notes, err)
		} else if got := gist(alerts[0]); got != c.want || format != c.format {
			t.Errorf("%s: got %s in %s, want %s in %s", c.name, got, format, c.want, c.format)
		}
		if content := Detect(t.Context(), strings.NewReader(c.log)); content != Log {
			t.Errorf("%s: detected as %d", c.name, content)
		}
		// A data set takes tables for features or scores.
		isSensors := c.format != formatTable && c.name != "Splunk's CSV"
		if IsSensorLog(t.Context(), strings.NewReader(c.log)) != isSensors {
			t.Errorf("%s: IsSensorLog is %v", c.name, !isSensors)
		}
	}
}

func TestICMPHasNoPorts(t *testing.T) {
	for line, want := range map[string]string{
		"{ICMP} 10.0.0.1:8 -> 10.0.0.2:0":                    "{10.0.0.1 0} {10.0.0.2 0}",
		"{IPv6-ICMP} 2001:db8::1:128 -> 2001:0db8:0::0002:0": "{2001:db8::1 0} {2001:db8::2 0}",
		"{SCTP} 2001:db8::1:128 -> 2001:db8::2:9":            "{2001:db8::1 128} {2001:db8::2 9}",
	} {
		alerts, _, _, err := stream(t, "10/17/2024-12:50:12.2  [**] [1:2:1] ping [**] "+line, Options{Clock: central})
		if err != nil || len(alerts) != 1 || fmt.Sprint(alerts[0].Source, alerts[0].Destination) != want {
			t.Errorf("%s: got %v, %v", line, alerts, err)
		}
	}
}

func TestWhatIsLeftOutIsCounted(t *testing.T) {
	const flow, login = `{"timestamp":"2024-03-04T12:00:01+0000","event_type":"flow"}` + "\n", "Mar  4 12:00:00 fw sshd[1]: user [1:5:1] failed\n"
	for log, want := range map[string][]string{
		flow + login + "Mar  4 12:00:00 fw app: {\"time\":5,\"msg\":\"up\"}\n" + eveLine: {"Left out 3 records: not an alert."},
		strings.Repeat("Loading rules\n", 400) + eveLine:                                 {"Left out 380 more lines: unreadable."},
		strings.Replace(eveLine, `port":1`, `port":"x"`, 1):                              {"Left out 1 port: not a number up to 65535."},
		"time,signature\n1709553601\n-,Scan\n1709553601,N/A\n1709553601,ge\xf6ffnet\n1709553601,\"a\"b\nsoon,Scan\n1709553601,Scan\n": {
			"Left out line 2: the row ends after 1 of the header's 2 columns.", "Left out line 3: it has no time.",
			"Left out line 4: it has no signature.", "Left out line 5: this is not UTF-8 text; save the file as UTF-8.",
			`Left out line 6: text follows the cell's closing quote; write a quote within a cell as "".`,
			`Left out line 7: "soon" is not a time such as 2024-03-04 12:50:12, or a number of seconds.`,
		},
	} {
		alerts, _, notes, err := stream(t, log, Options{})
		if err != nil || len(alerts) != 1 || !slices.Equal(notes[max(len(notes)-len(want), 0):], want) {
			t.Errorf("%.80q: got %d alerts, %q, %v", log, len(alerts), notes, err)
		}
	}
}

// feed hands out one piece for each read, and counts the reads.
type feed struct {
	pieces []string
	reads  int
}

func (f *feed) Read(p []byte) (int, error) {
	if f.reads++; f.reads > len(f.pieces) {
		return 0, io.EOF
	}
	return copy(p, f.pieces[f.reads-1]), nil
}

func TestEachAlertComesBeforeTheNextRead(t *testing.T) {
	const arp = "[**] [112:4:1] \"(arp_spoof) overwrite\" [**]\n10/17-12:50:12.262751 \n"
	for _, pieces := range [][]string{
		{arp, arp, snort2Fast, "ge\xf6ffnet\n" + eveLine, "[**] [1:9:0] A [**]\n10/17-12:50:12.0 10.0.0.1:1 -> 10.0.0.2:2\nTCP TTL:1\n", "\n" + zeekTSV, zeekJSON},
		{"time,signature,host\n5,Scan,a\n", "5,Scan,a\n"},
		{"[" + eveRecord, "," + eveRecord + "]"},
	} {
		source := &feed{pieces: pieces}
		r, err := Open(t.Context(), "f", source, Options{Clock: central})
		if err != nil {
			t.Fatal(err)
		}
		count := 0
		for _, err := range r.All() {
			if count++; err != nil || source.reads != count {
				t.Errorf("%q: alert %d came after %d reads, with %v", pieces[0], count, source.reads, err)
			}
		}
		if count != len(pieces) {
			t.Errorf("%q: got %d alerts", pieces[0], count)
		}
	}
}

func TestAssumedClock(t *testing.T) {
	const stamps = "12/31-23:00 01/01-01:00 02/28-01:00 02/29-01:00 03/01-01:00"
	log, _ := io.ReadAll(logAt(stamps))
	if _, _, _, err := stream(t, string(log), Options{}); !errors.As(err, new(*ClockError)) {
		t.Errorf("without a clock: got %v", err)
	}
	alerts, _, notes, err := stream(t, string(log), Options{AssumeClock: true})
	var hours []float64
	for i := 1; i < len(alerts); i++ {
		hours = append(hours, alerts[i].Time.Sub(alerts[i-1].Time).Hours())
	}
	if err != nil || len(notes) != 2 || !slices.Equal(hours, []float64{2, 58 * 24, 24, 24}) {
		t.Errorf("got delays of %v hours, %q, %v", hours, notes, err)
	}
}

func TestSnortKeepsItsOffsetAndSaysSo(t *testing.T) {
	prague, _ := ParseZone("Europe/Prague")
	alerts, notes, err := Read(t.Context(), "f", logAt("10/26-11:00 10/28-11:00"), Options{Clock: Clock{2024, prague}})
	if err != nil || alerts[0].Time.Hour() != 9 || alerts[1].Time.Hour() != 9 || len(notes) != 1 || !strings.Contains(notes[0], "A restart would change") {
		t.Errorf("got %v, %q, %v", alerts, notes, err)
	}
}

func FuzzReader(f *testing.F) {
	for _, seed := range []string{snort2Fast + snort3Fast, snort2Full + snort3Full, eveLine, zeekJSON, zeekTSV, "time,signature\n1/2/2024 3:04,1\n"} {
		f.Add(seed, "")
	}
	for _, c := range samples {
		f.Add(c.log, "host=src")
	}
	f.Fuzz(func(t *testing.T, log, pair string) {
		IsSensorLog(t.Context(), strings.NewReader(log))
		Detect(t.Context(), strings.NewReader(log))
		columns, _ := ParseColumns([]string{pair})
		options := Options{Columns: columns, AssumeClock: true}
		streamed, _, _, streamErr := stream(t, log, options)
		whole, _, err := Read(t.Context(), "f", strings.NewReader(log), options)
		slices.SortStableFunc(streamed, func(a, b Alert) int { return a.Time.Compare(b.Time) })
		if (err == nil) != (streamErr == nil) || err == nil && !slices.Equal(whole, streamed) {
			t.Fatalf("read whole: %v, %v; streamed: %v, %v", whole, err, streamed, streamErr)
		}
		if slices.ContainsFunc(whole, func(a Alert) bool { return a.Time.IsZero() }) {
			t.Fatalf("an alert is undated: %v", whole)
		}
	})
}

func BenchmarkReader(b *testing.B) {
	const alerts = 100_000
	for _, c := range []struct{ name, header, layout, line string }{
		{"CSV", "time,signature,source,destination\n", time.RFC3339, "%s,ET SCAN Signature number %d,10.0.%d.9,10.1.0.%d\n"},
		{"Kibana", "@timestamp,rule.name,source.ip,destination.ip\n", "Jan 2, 2006 @ 15:04:05.000", "\"%s\",ET SCAN Signature number %d,10.0.%d.9,10.1.0.%d\n"},
		{"fast", "", "01/02-15:04:05.000000", "%s  [**] [1:%[2]d:1] ET SCAN Signature number %[2]d [**] [Classification: Potentially Bad Traffic] " +
			"[Priority: 2] {TCP} 10.0.%d.9:61038 -> 10.1.0.%d:3306\n"},
		{"EVE", "", "2006-01-02T15:04:05.000000-0700", `{"timestamp":"%s","flow_id":1039376568223671,"in_iface":"eth0","event_type":"alert",` +
			`"src_ip":"10.0.%[3]d.9","src_port":61038,"dest_ip":"10.1.0.%[4]d","dest_port":3306,"proto":"TCP","alert":{"action":"allowed","gid":1,` +
			`"signature_id":%[2]d,"rev":2,"signature":"ET SCAN Signature number %[2]d","category":"Potentially Bad Traffic","severity":2},` +
			`"flow":{"pkts_toserver":1,"pkts_toclient":0,"bytes_toserver":60,"bytes_toclient":0,"start":"2024-03-04T12:00:01.000000+0000"}}` + "\n"},
	} {
		b.Run(c.name, func(b *testing.B) {
			log := []byte(c.header)
			for i := range alerts {
				log = fmt.Appendf(log, c.line, time.Unix(1709553601+int64(i)*3, 0).UTC().Format(c.layout), i*7%500, i%200, i%251)
			}
			text := string(log)
			b.ReportAllocs()
			for b.Loop() {
				r, err := Open(b.Context(), "f", strings.NewReader(text), Options{AssumeClock: true})
				if err != nil {
					b.Fatal(err)
				}
				count := 0
				for _, err := range r.All() {
					if count++; err != nil {
						b.Fatal(err)
					}
				}
				if count != alerts {
					b.Fatalf("got %d alerts: %q", count, r.Notes())
				}
			}
		})
	}
}
