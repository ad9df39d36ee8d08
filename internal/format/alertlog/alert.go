// Package alertlog reads alerts as a stream: the logs of Snort, Suricata, Zeek
// and Wazuh, bare or wrapped by syslog or Splunk, and a SIEM's export with a row
// or a JSON record for each alert. A fault at a place in a file holds a *textfile.Error.
package alertlog

import (
	"cmp"
	"time"
)

// Alert is one entry of a log. What the log does not state is zero.
type Alert struct {
	// Time is in UTC. Seconds from 0 count from the Unix epoch.
	Time time.Time
	// Written is the time as logged.
	Written string
	// Signature is the rule's id, as in 1:2010935, or its name if it has no id.
	Signature string
	// Protocol is in upper case.
	Message, Class, Protocol string
	// Priority 1 is the most urgent.
	Priority            int
	Source, Destination End
	// Host is the machine that the alert is about, and Sensor what raised it.
	Host, Sensor string
	// SourceIsTarget is set if the log says that the victim sent the packet.
	SourceIsTarget bool
	// MessageVaries is set if Message describes this alert and not its rule, as Zeek's does.
	MessageVaries bool
}

// End is one end of a connection.
type End struct {
	// Host is an address in its canonical form, or a name as written.
	Host string
	Port uint16
}

// Name returns the text that all alerts of this signature share.
func (a Alert) Name() string {
	if a.MessageVaries {
		return a.Signature
	}
	return cmp.Or(a.Message, a.Signature)
}

// Attacker returns the source, unless the log says that the source is the target.
func (a Alert) Attacker() string {
	if a.SourceIsTarget {
		return a.Destination.Host
	}
	return a.Source.Host
}

// Target returns the stated target, or else the destination, or else Host.
func (a Alert) Target() string {
	if a.SourceIsTarget {
		return a.Source.Host
	}
	return cmp.Or(a.Destination.Host, a.Host)
}
