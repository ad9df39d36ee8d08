package alertlog

// field is something that a row or a JSON record can state.
type field uint8

const (
	fieldTime field = iota
	// fieldDate stands beside a time of day, or alone.
	fieldDate
	// fieldSensorTime is Suricata's own within Wazuh's record.
	fieldSensorTime
	fieldSeconds

	fieldName
	fieldEVEName
	fieldNote
	// fieldText may be a rule's text, or may differ from alert to alert.
	fieldText
	fieldID
	fieldGID
	fieldSID
	fieldClass
	fieldPriority
	fieldProtocol

	fieldSource
	fieldSourcePort
	fieldSourceAndPort
	// fieldVagueSource is a host, except to Splunk, where it is the file.
	fieldVagueSource
	fieldDestination
	fieldDestinationPort
	fieldDestinationAndPort
	fieldTarget
	fieldHost
	// fieldVagueHost is the host, except in EVE, where it is the sensor.
	fieldVagueHost
	fieldSensor

	fieldEventType
	fieldWazuhLevel
	fieldSourceType
	// fieldRaw is a sensor's own record within Splunk's.
	fieldRaw
	fields
)

// usualNames lists each field's names, the best first. They are those of EVE,
// Zeek, Snort 3, Wazuh, Splunk's CIM, Elastic's ECS (which Security Onion
// follows), QRadar, Sentinel with ASIM, and ArcSight with CEF.
var usualNames = map[field]string{
	fieldTime: `_time time timestamp ts event_time event_timestamp date_time alert_time alarm_time start_time start_timestamp event_start_time
		event.start time_generated end_time log_source_time device_time device_receipt_time manager_receipt_time receipt_time receive_time rt
		detection_time detected_at first_seen event.created created_time creation_time created_at created occurred_at log_time unix_time epoch`,
	fieldDate:       `date event_date`,
	fieldSensorTime: `data.timestamp`,
	fieldSeconds:    `seconds`,

	fieldName: `signature signature_name sig_name kibana.alert.rule.name signal.rule.name rule.name rule.description alert_name event_name
		alarm_name threat_name attack_name search_name alert_display_name qid_name rule`,
	fieldEVEName: `alert.signature data.alert.signature`,
	fieldNote:    `note`,
	fieldText:    `name title alert alarm display_name activity msg message description event alert_type alarm_type`,
	fieldID:      `signature_id sig_id rule.id rule.uuid qid device_event_class_id threat_id alarm_id`,
	fieldGID:     `alert.gid data.alert.gid gid`,
	fieldSID:     `alert.signature_id data.alert.signature_id sid`,
	fieldClass: `class alert.category data.alert.category classification classtype rule.category category low_level_category category_name threat_category
		device_event_category tactics rule.mitre.tactic rule.groups`,
	fieldPriority: `alert.severity data.alert.severity priority`,
	fieldProtocol: `proto data.proto network.transport transport protocol network_protocol transport_protocol`,

	fieldSource: `src_ip source_ip id.orig_h data.src_ip src_addr source_address src_ip_addr source_ip_address ip_src attacker_address attacker_ip
		src attacker data.win.eventdata.ipAddress client_ip src_host source_host src_hostname source_hostname`,
	fieldSourcePort:    `src_port source_port id.orig_p data.src_port src_port_number attacker_port spt sport`,
	fieldSourceAndPort: `src_ap`,
	fieldVagueSource:   `source`,
	fieldDestination: `dest_ip dst_ip destination_ip id.resp_h data.dest_ip data.dstip dst_addr dest_addr destination_address dst_ip_addr
		destination_ip_address ip_dst destination dest dst dest_host dst_host destination_host dst_hostname destination_hostname`,
	fieldDestinationPort:    `dest_port dst_port destination_port id.resp_p data.dest_port data.dstport dst_port_number target_port dpt dport p`,
	fieldDestinationAndPort: `dst_ap`,
	fieldTarget:             `alert.target.ip data.alert.target.ip target target_address target_ip victim victim_ip target_host target_hostname`,
	fieldHost:               `host.name agent.name computer computer_name compromised_entity device_name device device_id asset endpoint machine host.ip`,
	fieldVagueHost:          `host`,
	fieldSensor: `sensor sensor_name sensor_id observer.name log_source dvc dvc_hostname device_host_name device_product product_name
		provider_name detector`,

	fieldEventType:  `event_type data.event_type`,
	fieldWazuhLevel: `rule.level`,
	fieldSourceType: `sourcetype`,
	fieldRaw:        `_raw`,
}
