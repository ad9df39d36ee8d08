package capture

import (
	"net/netip"
	"slices"
	"time"

	"credence/internal/traffic"

	"github.com/gopacket/gopacket/ip6defrag"
	"github.com/gopacket/gopacket/layers"
	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// Past a limit, a datagram is given up. Its number may come round again.
const (
	maxDatagrams = 256
	maxFragments = 256
	maxWait      = int64(30 * time.Second)
)

type datagramKey struct {
	src, dst netip.AddrPort
	id       uint32
}

type datagram struct {
	*ip6defrag.IPv6Defragmenter
	since     int64
	fragments int
}

// fragmentTable joins IP fragments. Each datagram has a defragmenter of its
// own, as that neither limits nor counts what it holds.
type fragmentTable struct {
	open *simplelru.LRU[datagramKey, *datagram]
	// lost counts the fragments that are in no whole datagram.
	lost int
}

func newFragmentTable() *fragmentTable {
	open, _ := simplelru.NewLRU[datagramKey, *datagram](maxDatagrams, nil) // It fails only for a size below 1.
	return &fragmentTable{open: open}
}

// asIPv6Fragment lets one defragmenter serve both versions.
func asIPv6Fragment(ip *layers.IPv4) layers.IPv6Fragment {
	return layers.IPv6Fragment{
		BaseLayer: ip.BaseLayer, NextHeader: ip.Protocol, Identification: uint32(ip.Protocol)<<16 | uint32(ip.Id),
		FragmentOffset: ip.FragOffset, MoreFragments: ip.Flags&layers.IPv4MoreFragments != 0,
	}
}

// add returns the datagram that the fragment in the packet of m completes, or nil.
func (t *fragmentTable) add(m *traffic.Message, fragment layers.IPv6Fragment) *layers.IPv6 {
	key := datagramKey{m.Src, m.Dst, fragment.Identification}
	d, known := t.open.Get(key)
	if !known || m.Time-d.since > maxWait || d.fragments == maxFragments {
		d = &datagram{IPv6Defragmenter: ip6defrag.NewIPv6Defragmenter(), since: m.Time}
		t.open.Add(key, d)
	}
	d.fragments, t.lost, fragment.Payload = d.fragments+1, t.lost+1, slices.Clone(fragment.Payload)
	whole := d.DefragIPv6(&layers.IPv6{}, &fragment)
	if whole != nil {
		t.lost -= d.fragments
		t.open.Remove(key)
	}
	return whole
}
