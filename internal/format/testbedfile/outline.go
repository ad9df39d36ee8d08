package testbedfile

import (
	"context"
	"slices"
	"time"

	"credence/internal/testbed"
)

// Outline returns the data set that Open would give, from the previews of its
// files and without opening any. It has the same sensors and omissions, but only
// a few blank rows for each, so it serves to say what an evaluation would use.
func (m Manifest) Outline(ctx context.Context, previewOf func(scenario string, file int) (name string, preview FilePreview)) (*testbed.Dataset, error) {
	return m.assemble(ctx, &loader{}, func(scenario ManifestScenario, i int) (source, error) {
		name, preview := previewOf(scenario.Name, i)
		file := source{ManifestFile: scenario.Files[i], name: name, sketch: sketchOf(preview, scenario.Attacks)}
		file.Kind = preview.Kind
		return file, nil
	})
}

// sketch stands in for a file's rows: it holds the spans in which there are some,
// and a time at each end of these and in the middle of each attack among them.
type sketch struct {
	busy  []testbed.Interval
	times []int64
}

func sketchOf(preview FilePreview, attacks []ManifestAttack) *sketch {
	s, first, last := &sketch{}, preview.First.UnixNano(), preview.Last.UnixNano()
	for i, rows := range preview.Activity {
		if width := int64(binWidth(first, last)); rows > 0 {
			bin := testbed.Interval{Start: first + int64(i)*width, End: min(first+int64(i+1)*width-1, last)}
			s.busy, s.times = append(s.busy, bin), append(s.times, bin.Start, bin.End)
		}
	}
	for _, attack := range attacks {
		middle := attack.Start.Add(attack.End.Sub(attack.Start) / 2).UnixNano()
		if slices.ContainsFunc(s.busy, func(bin testbed.Interval) bool { return bin.Contains(middle) }) {
			s.times = append(s.times, middle)
		}
	}
	return s
}

func sketchedSensor(files []source) testbed.Sensor {
	sensor := testbed.Sensor{Scored: files[0].Kind == KindScores}
	for _, file := range files {
		file.cover(slices.Min(file.sketch.times), slices.Max(file.sketch.times))
		sensor.Times = append(sensor.Times, file.sketch.times...)
	}
	slices.Sort(sensor.Times)
	sensor.Features = []testbed.Feature{{Name: "blank", Domain: testbed.Cyber, Values: make([]float64, len(sensor.Times))}}
	return sensor
}

// addSketchedLog puts an alert in each busy span, within the recording if the two meet.
func (d *draft) addSketchedLog(file source) {
	recording := d.span()
	for _, bin := range file.sketch.busy {
		if len(d.Sensors) > 0 {
			bin.Start = min(max(bin.Start, recording.Start), bin.End)
		} else {
			d.Alerts = append(d.Alerts, testbed.Alert{Time: time.Unix(0, bin.End), Log: file.Location})
		}
		d.Alerts = append(d.Alerts, testbed.Alert{Time: time.Unix(0, bin.Start), Log: file.Location})
	}
}
