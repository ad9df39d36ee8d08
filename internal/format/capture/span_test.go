package capture

import (
	"strings"
	"testing"
	"testing/iotest"
)

func timedPacket(time string) string {
	return "{\"_source\": {\"layers\": {\"frame\": {\n\"frame.time_epoch\": \"" + time + "\"}}}}"
}

func TestSpanOfUnsortedTimes(t *testing.T) {
	packets := timedPacket("1602958100.5") + "," + timedPacket("1602958059.624183001") + "," + timedPacket("2020-10-17T18:10:10Z") + "\n]\n"
	first, last, err := Span(t.Context(), "f", iotest.DataErrReader(strings.NewReader("["+packets)))
	if err != nil || first.UnixNano() != 1602958059624183001 || last.Unix() != 1602958210 {
		t.Fatalf("got %v to %v, %v", first, last, err)
	}
}

func TestSpanFaults(t *testing.T) {
	for file, want := range map[string]string{
		"[]":                              "f: the capture has no packets",
		"[" + timedPacket("1602958100.5"): "f: the capture is cut off",
		"[\n" + timedPacket("soon") + "]": `f: packet 1: "soon" is not a valid`,
	} {
		if _, _, err := Span(t.Context(), "f", strings.NewReader(file)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzSpan(f *testing.F) {
	f.Add("[" + timedPacket("1602958100.5") + "," + timedPacket("1602958000") + "]")
	f.Fuzz(func(t *testing.T, file string) {
		if first, last, err := Span(t.Context(), "f", strings.NewReader(file)); err == nil && last.Before(first) {
			t.Fatalf("the span runs from %v to %v", first, last)
		}
	})
}
