package capture

import (
	"strings"
	"testing"
	"testing/iotest"
)

func timedPacket(time string) string {
	return "{\"_source\": {\"layers\": {\"frame\": {\n\"frame.time_epoch\": \"" + time + "\"}}}}"
}

func TestSpanAcrossChunks(t *testing.T) {
	packets := timedPacket("1602958100.5") + "," + timedPacket("1602958059.624183001") + "," + timedPacket("2020-10-17T18:10:10Z") + "\n]\n"
	for padding := chunkBytes - 600; padding < chunkBytes; padding++ {
		first, last, err := Span(t.Context(), "f", iotest.DataErrReader(strings.NewReader("["+strings.Repeat(" ", padding)+packets)))
		if err != nil || first.UnixNano() != 1602958059624183001 || last.Unix() != 1602958210 {
			t.Fatalf("padding %d: got %v to %v, %v", padding, first, last, err)
		}
	}
}

func TestSpanFaults(t *testing.T) {
	for file, want := range map[string]string{
		"[]":                              "f: no packet has",
		"[" + timedPacket("1602958100.5"): "f, line 2: the capture is cut off",
		"[\n" + timedPacket("soon") + "]": `f, line 3: "soon" is not a date`,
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
