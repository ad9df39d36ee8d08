package capture

import (
	"encoding/binary"
	"errors"
	"strings"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"

	"credence/internal/traffic"
)

// modbus is Modbus/TCP. A message is one application data unit.
var modbus = protocol{
	name:       "Modbus/TCP",
	tshark:     "mbtcp",
	recognize:  onPort(layers.ModbusPort, startsModbus),
	split:      resuming(layers.ScanModbusTCP, startsModbus, isSoundModbus),
	newDecoder: func(out *sink) decoder { return &modbusDecoder{out: out, requests: newRequests[modbusRead]()} },
}

// startsModbus checks as much of a header as there is: the protocol 0, a length from 2 to 254, and a function.
func startsModbus(data []byte) bool {
	header := [layers.MinModbusPacketLen]byte{5: 2, 7: 1}
	copy(header[:], data)
	return header[2]|header[3]|header[4] == 0 && header[5] >= 2 && header[5] <= 254 && header[7] != 0
}

func isSoundModbus(frame []byte) bool {
	pdu := frame[layers.MBAPHeaderLen:]
	direction, confidence := layers.ModbusGuessDir(pdu)
	_, err := layers.DecodeModbusPDU(pdu, direction)
	return confidence != layers.ModbusDirUnknown && err == nil
}

// modbusFunction says what a function reads and writes.
type modbusFunction struct {
	object        string
	reads, writes traffic.PointKind
	commands      bool
}

var modbusFunctions = [256]modbusFunction{
	layers.ModbusFuncCodeReadCoils:              {object: "coil", reads: traffic.BinaryOutput},
	layers.ModbusFuncCodeReadDiscreteInputs:     {object: "discrete input", reads: traffic.BinaryInput},
	layers.ModbusFuncCodeReadHoldingRegisters:   {object: "holding register", reads: traffic.AnalogOutput},
	layers.ModbusFuncCodeReadInputRegisters:     {object: "input register", reads: traffic.AnalogInput},
	layers.ModbusFuncCodeWriteSingleCoil:        {object: "coil", writes: traffic.RelayCommand, commands: true},
	layers.ModbusFuncCodeWriteMultipleCoils:     {object: "coil", writes: traffic.RelayCommand, commands: true},
	layers.ModbusFuncCodeWriteSingleRegister:    {object: "holding register", writes: traffic.SetPoint, commands: true},
	layers.ModbusFuncCodeWriteMultipleRegisters: {object: "holding register", writes: traffic.SetPoint, commands: true},
	layers.ModbusFuncCodeMaskWriteRegister:      {object: "holding register", commands: true},
	layers.ModbusFuncCodeReadWriteMultipleRegs:  {object: "holding register", reads: traffic.AnalogOutput, writes: traffic.SetPoint, commands: true},
	layers.ModbusFuncCodeReadFileRecord:         {object: "file record"},
	layers.ModbusFuncCodeWriteFileRecord:        {object: "file record", commands: true},
	layers.ModbusFuncCodeReadFIFOQueue:          {object: "queue"},
}

// modbusNames are gopacket's, spelled as DNP3's are.
var modbusNames = func() (names [256]string) {
	for code := range layers.ModbusFuncCodeExceptionMask {
		name, _, _ := strings.Cut(code.String(), "(")
		names[code] = strings.ToUpper(strings.NewReplacer(" ", "_", "/", "_").Replace(name))
		names[code|layers.ModbusFuncCodeExceptionMask] = names[code] + "_EXCEPTION"
	}
	return names
}()

// modbusRead is what a response needs of its request, as it holds no addresses.
type modbusRead struct {
	traffic.Range
	answered bool
}

// modbusDecoder pairs for itself, as layers.ModbusTransactions forgets a request
// before a retransmission of its response, and has no limit across connections.
type modbusDecoder struct {
	oneFrameMessages
	out      *sink
	requests requests[modbusRead]
	poll     layers.ModbusPDU
}

func (d *modbusDecoder) decode(frame []byte) bool {
	var adu layers.Modbus
	if adu.DecodeFromBytes(frame, gopacket.NilDecodeFeedback) != nil {
		return false
	}
	m, code := &d.out.message, adu.FunctionCode
	direction, _ := layers.ModbusDirOf(layers.TCPPort(m.Src.Port()), layers.TCPPort(m.Dst.Port()), frame[layers.MBAPHeaderLen:])
	request, function := direction == layers.ModbusRequest, &modbusFunctions[code]
	m.Role, m.SrcUnit, m.DstUnit = traffic.Response, uint16(adu.UnitID), 0
	if request {
		m.Role, m.SrcUnit, m.DstUnit = traffic.Request, 0, uint16(adu.UnitID)
	}
	m.Function = traffic.Function{Code: code, Name: modbusNames[code], Commands: request && function.commands}
	m.Sequence, m.Length = adu.TransactionID, uint32(len(frame)-layers.MBAPHeaderLen)
	if function.object != "" {
		m.Objects = append(m.Objects, function.object)
	}
	// Stray bytes after a write must not hide it.
	if pdu, err := d.decodePDU(&adu, direction); err == nil || errors.Is(err, layers.ErrModbusPDUTrailing) {
		d.describe(m, pdu, function)
	} else {
		d.out.omitValues("the message is malformed")
	}
	d.out.emit()
	return true
}

// decodePDU reads a sound poll of registers itself, as gopacket's allocations for it take a fifth of the time.
func (d *modbusDecoder) decodePDU(adu *layers.Modbus, direction layers.ModbusDirection) (*layers.ModbusPDU, error) {
	const maxRegisters = 125
	data, function, big := adu.ReqResp, adu.GetFunction(), binary.BigEndian
	d.poll = layers.ModbusPDU{Function: function, Registers: d.poll.Registers[:0]}
	switch {
	case function != layers.ModbusFuncCodeReadHoldingRegisters && function != layers.ModbusFuncCodeReadInputRegisters:
	case direction == layers.ModbusRequest && len(data) == 4 && big.Uint16(data[2:])-1 < maxRegisters:
		d.poll.Address, d.poll.Quantity = big.Uint16(data), big.Uint16(data[2:])
		return &d.poll, nil
	case direction == layers.ModbusResponse && len(data) > 1 && len(data)%2 == 1 && int(data[0]) == len(data)-1:
		for at := 1; at < len(data); at += 2 {
			d.poll.Registers = append(d.poll.Registers, big.Uint16(data[at:]))
		}
		return &d.poll, nil
	}
	return adu.DecodePDU(direction)
}

func (d *modbusDecoder) describe(m *traffic.Message, pdu *layers.ModbusPDU, function *modbusFunction) {
	request, named := m.Role == traffic.Request, traffic.Range{First: uint32(pdu.Address), Count: uint32(pdu.Quantity)}
	exchange := exchangeOf(m, uint32(m.Function.Code)<<16|uint32(m.Sequence))
	switch {
	case pdu.Exception:
		m.Objects = append(m.Objects, strings.ToLower(pdu.ExceptionCode.String()))
	case pdu.Function == layers.ModbusFuncCodeDiagnostics:
		m.Objects = append(m.Objects, strings.ToLower(pdu.SubFunction.String()))
		m.Function.Commands = request && (pdu.SubFunction == layers.ModbusDiagRestartComm || pdu.SubFunction == layers.ModbusDiagForceListenOnly)
	case pdu.Function == layers.ModbusFuncCodeMaskWriteRegister:
		m.Range = traffic.Range{First: named.First, Count: 1}
	case pdu.Function == layers.ModbusFuncCodeWriteSingleCoil:
		function.addPoint(m, function.writes, named.First, min(pdu.Value, 1))
	case pdu.Function == layers.ModbusFuncCodeWriteSingleRegister:
		function.addPoint(m, function.writes, named.First, pdu.Value)
	case function.reads != traffic.OtherPoint && request:
		if m.Range = named; !m.Retransmission {
			d.requests.put(exchange, modbusRead{Range: named})
		}
		function.addPoints(m, function.writes, traffic.Range{First: uint32(pdu.WriteAddress), Count: uint32(pdu.WriteQuantity)}, pdu)
	case function.reads != traffic.OtherPoint:
		// Some clients never change the transaction's number, so a request serves one response, of its size.
		read, known := d.requests.get(exchange)
		if !known || read.answered != m.Retransmission || len(pdu.Registers) != int(read.Count) && len(pdu.Bits) != int(read.Count+7)/8 {
			d.out.omitValues("the capture lacks the request that has their addresses")
			return
		}
		d.requests.put(exchange, modbusRead{read.Range, true})
		function.addPoints(m, function.reads, read.Range, pdu)
	case function.writes != traffic.OtherPoint && request:
		function.addPoints(m, function.writes, named, pdu)
	case function.writes != traffic.OtherPoint:
		m.Range = named
	}
}

func (f *modbusFunction) addPoints(m *traffic.Message, kind traffic.PointKind, at traffic.Range, pdu *layers.ModbusPDU) {
	for i := range at.Count {
		if pdu.Bits != nil {
			f.addPoint(m, kind, at.First+i, uint16(pdu.Bits[i/8]>>(i%8)&1))
		} else {
			f.addPoint(m, kind, at.First+i, pdu.Registers[i])
		}
	}
}

func (f *modbusFunction) addPoint(m *traffic.Message, kind traffic.PointKind, index uint32, value uint16) {
	m.Points = append(m.Points, traffic.Point{Type: f.object, Kind: kind, Index: index, Value: float64(value), Opens: kind == traffic.RelayCommand && value == 0})
}
