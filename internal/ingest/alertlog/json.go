package alertlog

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"time"
)

// eveRecord is a line of Suricata's EVE log.
type eveRecord struct {
	Timestamp       string `json:"timestamp"`
	EventType       string `json:"event_type"`
	SourceHost      string `json:"src_ip"`
	SourcePort      uint16 `json:"src_port"`
	DestinationHost string `json:"dest_ip"`
	DestinationPort uint16 `json:"dest_port"`
	Alert           *struct {
		Generator uint32 `json:"gid"`
		Rule      uint32 `json:"signature_id"`
		Message   string `json:"signature"`
		Category  string `json:"category"`
		Severity  int    `json:"severity"`
	} `json:"alert"`
}

func (p *parser) readJSON(text string) error {
	// The two formats share only "proto".
	var record struct {
		eveRecord
		zeekNotice
	}
	var mistyped *json.UnmarshalTypeError
	switch err := json.Unmarshal([]byte(text), &record); {
	case errors.As(err, &mistyped):
		return fmt.Errorf("%q cannot be a JSON %.40s", mistyped.Field[strings.LastIndexByte(mistyped.Field, '.')+1:], mistyped.Value)
	case err != nil:
		return fmt.Errorf("expected one whole JSON record on each line (%w)", err)
	case record.EventType == "alert":
		return p.addEVE(&record.eveRecord, record.Protocol)
	case record.EventType != "":
		p.recognised = true
		return nil
	case record.Note != "":
		return p.addNotice(&record.zeekNotice)
	}
	return errNotAlert
}

func (p *parser) addEVE(record *eveRecord, protocol string) error {
	rule := record.Alert
	if rule == nil {
		return errors.New(`the record has no "alert" object`)
	}
	when, timeErr := parseISO(record.Timestamp)
	source, sourceErr := joinEnd(record.SourceHost, record.SourcePort)
	destination, destinationErr := joinEnd(record.DestinationHost, record.DestinationPort)
	if err := cmp.Or(timeErr, sourceErr, destinationErr); err != nil {
		return err
	}
	p.add(p.line, Alert{
		Written: record.Timestamp, Signature: fmt.Sprintf("%d:%d", cmp.Or(rule.Generator, 1), rule.Rule),
		Message: rule.Message, Class: rule.Category, Protocol: strings.ToUpper(protocol), Priority: rule.Severity,
		Source: source, Destination: destination,
	}, when)
	return nil
}

func parseISO(text string) (stamp, error) {
	const local = "2006-01-02T15:04:05"
	for _, layout := range [...]string{local + "Z0700", time.RFC3339, local} {
		if wall, err := time.Parse(layout, text); err == nil {
			return stamp{wall: wall.UTC(), lacksZone: layout == local}, nil
		}
	}
	return stamp{}, fmt.Errorf("%.40q is not a time such as 2022-07-10T23:50:05.533101+0000", text)
}

func joinEnd(host string, port uint16) (netip.AddrPort, error) {
	if host == "" {
		return netip.AddrPort{}, nil
	}
	address, err := netip.ParseAddr(host)
	if err != nil {
		return netip.AddrPort{}, notAnAddress(host)
	}
	return netip.AddrPortFrom(address, port), nil
}
