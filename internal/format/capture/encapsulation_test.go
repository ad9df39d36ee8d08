package capture

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/gopacket/gopacket/layers"

	"credence/internal/format/capture/capturetest"
	"credence/internal/traffic"
)

func be16(n int) string { return string(binary.BigEndian.AppendUint16(nil, uint16(n))) }

const (
	innerHosts = "\x0a\x00\x00\x01\x0a\x00\x00\x02"
	outerHosts = "\xc0\x00\x02\x01\xc0\x00\x02\x02"
)

func ip4Of(hosts string, protocol byte, fragment int, payload string) string {
	return "\x45\x00" + be16(20+len(payload)) + "ID" + be16(fragment) + string([]byte{64, protocol, 0, 0}) + hosts + payload
}

// ip6Of is sent from fd00::1 to fd00::2.
func ip6Of(next byte, payload string) string {
	prefix := "\xfd" + strings.Repeat("\x00", 14)
	return "\x60\x00\x00\x00" + be16(len(payload)) + string([]byte{next, 64}) + prefix + "\x01" + prefix + "\x02" + payload
}

func udpOf(src, dst int, payload string) string {
	return be16(src) + be16(dst) + be16(8+len(payload)) + "\x00\x00" + payload
}

func fileOf(linkType uint32, packets ...string) []byte {
	file := capturetest.FileHeader(linkType)
	for _, p := range packets {
		file = capturetest.AppendPacket(file, 1e18, []byte(p))
	}
	return file
}

type encapsulation struct {
	name string
	// file holds testRead, from the host 10.0.0.1 or fd00::1.
	file []byte
}

func encapsulations() []encapsulation {
	const more = 0x2000
	ip, tcp := string(testPacket), string(testPacket[20:])
	frame, datagram := testEthernet+"\x08\x00"+ip, udpOf(40000, 20000, string(testRead))
	ether := func(rest string) []byte { return fileOf(linkEthernet, testEthernet+rest) }
	tunnel := func(protocol byte, payload string) []byte {
		return ether("\x08\x00" + ip4Of(outerHosts, protocol, 0, payload))
	}
	erspan2 := "\x10\x00\x88\xbe\x00\x00\x00\x01" + "\x10\x01\x00\x01\x00\x00\x00\x00" + frame
	erspan3, label, lastLabel := "\x10\x00\x22\xeb\x00\x00\x00\x01"+"\x20\x01\x00\x01TIME\x00\x00", "\x00\x06\x40\x40", "\x00\x06\x51\x40"
	padding := "\x00\x01\x04\x00\x00\x00\x00"
	return []encapsulation{
		{"QinQ", ether("\x88\xa8\x00\x01\x81\x00\x00\x02\x08\x00" + ip)},
		{"old QinQ", ether("\x91\x00\x00\x01\x81\x00\x00\x02\x08\x00" + ip)},
		{"SNAP", ether(be16(8+len(ip)) + "\xaa\xaa\x03\x00\x00\x00\x08\x00" + ip)},
		{"PRP", ether("\x08\x00" + ip + "\x00\x01" + be16(0xa000|(len(ip)+6)) + "\x88\xfb")},
		{"HSR in a VLAN", ether("\x81\x00\x00\x02\x89\x2f" + be16(len(ip)+6) + "\x00\x01\x08\x00" + ip)},
		{"MPLS", ether("\x88\x47" + label + lastLabel + ip)},
		{"MPLS with IPv6", ether("\x88\x47" + lastLabel + ip6Of(6, tcp))},
		{"MPLS pseudowire", ether("\x88\x47" + lastLabel + "\x00\x00\x00\x01" + frame)},
		{"MPLS pseudowire without a control word", ether("\x88\x47" + lastLabel + "\x00\x30\xa7abc\x00\x30\xa7def\x08\x00" + ip)},
		{"GRE", tunnel(47, "\x20\x00\x08\x00KEY."+ip)},
		{"GRE with Ethernet", tunnel(47, "\x00\x00\x65\x58"+frame)},
		{"ERSPAN I", tunnel(47, "\x00\x00\x88\xbe"+frame)},
		{"ERSPAN II", tunnel(47, erspan2)},
		{"ERSPAN III", tunnel(47, erspan3+"\x00\x00"+frame)},
		{"ERSPAN III with a platform's header", tunnel(47, erspan3+"\x00\x01\x0c\x00\x00\x01TIME"+frame)},
		{"VXLAN", tunnel(17, udpOf(50000, 4789, "\x08\x00\x00\x00\x00\x00\x01\x00"+frame))},
		{"Geneve", tunnel(17, udpOf(50000, 6081, "\x02\x00\x65\x58\x00\x00\x01\x00\xff\x00\x01\x01DATA"+frame))},
		{"EtherIP", tunnel(97, "\x30\x00"+frame)},
		{"IP in IP", tunnel(4, ip)},
		{"IPv6 in IPv4", tunnel(41, ip6Of(6, tcp))},
		{"IPv4 in IPv6", ether("\x86\xdd" + ip6Of(4, ip))},
		{"authentication header", fileOf(linkRaw, ip4Of(innerHosts, 51, 0, "\x06\x04\x00\x00SPI.SEQ.CHECK.VALUE."+tcp))},
		{"IPv6 extensions", fileOf(linkRaw, ip6Of(0, "\x2b"+padding+"\x3c\x00\x00\x00\x00\x00\x00\x00\x06"+padding+tcp))},
		{"cooked with a long address", fileOf(linkCooked, "\x00\x00\x03\x01\x00\x10ADDRESS.\x08\x00"+ip)},
		{"cooked v2 of a GRE interface", fileOf(linkCooked2, "\x08\x00\x00\x00\x00\x00\x00\x01\x03\x0a\x00\x04ADDRESS."+ip)},
		{"IPv4 fragments", fileOf(linkRaw, ip4Of(innerHosts, 17, 2, datagram[16:]), ip4Of(innerHosts, 17, more, datagram[:16]))},
		{"IPv6 fragments", fileOf(linkRaw, ip6Of(44, "\x11\x00\x00\x01ID.."+datagram[:16]), ip6Of(44, "\x11\x00\x00\x10ID.."+datagram[16:]))},
		{"fragments of a tunnel", fileOf(linkRaw, ip4Of(outerHosts, 47, more, erspan2[:48]), ip4Of(outerHosts, 47, 6, erspan2[48:]))},
	}
}

func TestEncapsulationsGiveTheInnerMessage(t *testing.T) {
	offloaded := []byte(ip6Of(6, string(testPacket[20:])))
	offloaded[5] = 0
	vxlan := "\x08\x00\x00\x00\x00\x00\x01\x00" + testEthernet + "\x08\x00" + string(testPacket)
	for _, e := range append(encapsulations(),
		encapsulation{"IPv6 under segmentation offload", pcapOf(linkRaw, offloaded)},
		encapsulation{"VXLAN on Linux's port", fileOf(linkRaw, ip4Of(outerHosts, 17, 0, udpOf(50000, 8472, vxlan)))},
		encapsulation{"a client on VXLAN's port", fileOf(linkRaw, ip4Of(innerHosts, 17, 0, udpOf(4789, 20000, string(testRead))))},
	) {
		got, s, err := readEvents(t, e.file)
		if err != nil || s.Notes != nil || len(got) != 1 || got[0].Dst.Port() != 20000 || !strings.HasSuffix(got[0].Src.Addr().String(), "1") ||
			!got[0].Src.Addr().IsPrivate() {
			t.Errorf("%s: got %+v, %v, %v", e.name, got, s.Notes, err)
		}
	}
}

func TestEncapsulationsAgreeWithTshark(t *testing.T) {
	// One file spares starting tshark for each. The link types differ, so it is pcapng.
	merge := []string{"-a", "-w", "-"}
	for i, e := range encapsulations() {
		// A port of its own keeps each from being a retransmission, and a number of its own from being joined to another.
		file := bytes.ReplaceAll(e.file, []byte(be16(40000)+be16(20000)), []byte(be16(40001+i)+be16(20000)))
		path := filepath.Join(t.TempDir(), fmt.Sprint(i))
		if err := os.WriteFile(path, bytes.ReplaceAll(file, []byte("ID"), []byte(be16(i))), 0o600); err != nil {
			t.Fatal(err)
		}
		merge = append(merge, path)
	}
	merged := wireshark(t, nil, "mergecap", merge...)
	want := agreeWithTshark(t, merged)
	if len(want) != len(encapsulations()) {
		t.Fatalf("got %d messages", len(want))
	}
	got, _, err := readEvents(t, wireshark(t, merged, "tshark", "-n", "-r", "-", "-T", "json"))
	if err != nil || len(got) != len(want) {
		t.Fatalf("the JSON gives %d messages, %v", len(got), err)
	}
	for i, e := range encapsulations() {
		if !reflect.DeepEqual(got[i], want[i]) {
			t.Errorf("%s: the JSON gives %+v, the pcap %+v", e.name, got[i], want[i])
		}
	}
}

func readTestdata(t *testing.T, name string) ([]traffic.Message, []string) {
	t.Helper()
	file, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	messages, summary, err := readEvents(t, file)
	if err != nil {
		t.Fatal(name, err)
	}
	return messages, summary.Notes
}

func TestTunnelsAndEarlyClocksChangeNoMessage(t *testing.T) {
	for name, like := range map[string]string{
		"hsr_mixed.pcap": "plain.pcap", "erspan_mixed.pcap": "plain.pcap", "vxlan.pcap": "plain.pcap", "vxlan.json.gz": "plain.pcap",
		"epoch0.json.gz": "epoch0.pcap",
	} {
		want, _ := readTestdata(t, like)
		if got, notes := readTestdata(t, name); len(got) != 5 || !reflect.DeepEqual(got, want) || notes != nil {
			t.Errorf("%s: got %+v, %q; want %+v", name, got, notes, want)
		}
	}
}

func TestALostMessageIsCounted(t *testing.T) {
	for name, want := range map[string]string{"header_crc.pcap": "Left out 1 DNP3 frame:", "lostfirst.pcap": "Left out 1 DNP3 message:"} {
		if _, notes := readTestdata(t, name); len(notes) != 1 || !strings.HasPrefix(notes[0], want) {
			t.Errorf("%s: got %q", name, notes)
		}
	}
}

func TestWhatIsNotReadIsCounted(t *testing.T) {
	const foreign, fullFrameBytes = "1 packet: of another protocol", 292
	segment := func(port uint16, payload []byte) []byte {
		return pcapOf(linkRaw, capturetest.TCP(testSource, netip.AddrPortFrom(testTarget.Addr(), port), 0, 0, payload))
	}
	long, tzsp := capturetest.Frames(1, 2, make([]byte, 400)), "\x01\x00\x00\x01\x01"+testEthernet+"\x08\x00"+string(testPacket)
	for _, c := range []struct {
		want string
		file []byte
	}{
		{"1 Modbus/TCP message:", segment(502, []byte("\x00\x01\x00\x00\x00\x06\x01\x03"))},
		{foreign, segment(2404, []byte("SSH-2.0"))},
		{foreign, segment(19999, []byte("\x17\x03\x03\x00\x01?"))},
		{foreign, fileOf(linkRaw, ip4Of(outerHosts, 50, 0, "SPI.SEQ.SECRET"))},
		{foreign, fileOf(linkEthernet, testEthernet+"\x88\xe5MACSEC")},
		{foreign, fileOf(linkRaw, ip4Of(outerHosts, 17, 0, udpOf(50000, 37008, tzsp)))},
		{"1 packet: of a link type that is not read, such as 9", fileOf(9, "PPP")},
		{"1 packet: malformed", pcapOf(linkRaw, testPacket[:30])},
		{"1 packet: malformed", fileOf(linkEthernet, testEthernet+"\x89\x2fHSR")},
		{"1 packet end:", pcapOf(linkRaw, testPacket[:52])},
		{"1 IP fragment:", fileOf(linkRaw, ip4Of(innerHosts, 17, 2, "the end"))},
		{"1 DNP3 message:", segment(20000, long[fullFrameBytes:])},
		{"1 DNP3 message:", segment(20000, long[:fullFrameBytes])},
	} {
		if got, s, _ := readEvents(t, c.file); got != nil || s.Notes == nil || !strings.HasPrefix(s.Notes[0], "Left out "+c.want) {
			t.Errorf("got %v and %q, want %q", got, s.Notes, c.want)
		}
	}
}

func TestFragmentsAreBoundedAndExpire(t *testing.T) {
	table, m := newFragmentTable(), &traffic.Message{}
	piece := layers.IPv6Fragment{BaseLayer: layers.BaseLayer{Payload: make([]byte, 8)}, MoreFragments: true}
	for piece.Identification = range uint32(2 * maxDatagrams) {
		table.add(m, piece)
	}
	m.Time, piece.FragmentOffset, piece.MoreFragments = maxWait+1, 1, false
	if table.add(m, piece) != nil || table.open.Len() != maxDatagrams || table.lost != 2*maxDatagrams+1 {
		t.Errorf("%d datagrams are open, and %d fragments lost", table.open.Len(), table.lost)
	}
}
