package evaluate

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"credence/internal/classify"
	"credence/internal/detect"
	"credence/internal/fusion"
	"credence/internal/seed"
	"credence/internal/testbed"
)

func saved(t *testing.T, dataset *testbed.Dataset, settings Settings) []byte {
	t.Helper()
	detector, _, err := Train(t.Context(), dataset, settings, fusion.DefaultSettings())
	if err != nil {
		t.Fatal(err)
	}
	file, err := json.Marshal(detector)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func reread(t *testing.T, dataset *testbed.Dataset, settings Settings) *detect.Detector {
	t.Helper()
	detector, err := detect.Read(bytes.NewReader(saved(t, dataset, settings)))
	if err != nil {
		t.Fatal(err)
	}
	return detector
}

func TestASavedDetectorFindsUnlabelledAttacks(t *testing.T) {
	alerting, byDomain := DefaultSettings(), DefaultSettings()
	alerting.AlertSensor, alerting.Parameters.Trees, byDomain.Architecture = true, 10, detect.ByLocationAndDomain
	for dataset, settings := range map[*testbed.Dataset]Settings{
		alertedDataset(): alerting, smallDataset(5): byDomain, smallDataset(4): selecting(SplitTime),
	} {
		tomorrow := &dataset.Scenarios[2]
		tomorrow.Marked, tomorrow.Attacks = false, nil
		detector := reread(t, dataset, settings)
		scores, err := detector.Detect(t.Context(), tomorrow)
		if err != nil {
			t.Fatal(err)
		}
		incidents := incidentsOf(fuse(t, scoredBy(scores.Sources...), detector.Fuse))
		if len(incidents) != 5 || slices.ContainsFunc(incidents, func(i fusion.Incident) bool { return i.Start.Unix()%60 != 0 || i.Windows != 2 }) {
			t.Errorf("%+v: got %+v", settings, incidents)
		}
	}
}

func TestADetectorSaysWhatDoesNotFit(t *testing.T) {
	detector := reread(t, smallDataset(5), treeSettings())
	for want, spoil := range map[string]func(*testbed.Scenario){
		`"relay"; it knows master, router`: func(s *testbed.Scenario) { s.Sensors[0].Location = "relay" },
		": length, power":                  func(s *testbed.Scenario) { s.Sensors[0].Features = s.Sensors[0].Features[:1] },
		"no rows":                          func(s *testbed.Scenario) { s.Sensors = nil },
	} {
		scenario := &smallDataset(5).Scenarios[0]
		spoil(scenario)
		if _, err := detector.Detect(t.Context(), scenario); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for file, want := range map[string]string{"": "not a usable", "{}": "no format", `{"format":9}`: "format 9", `{"format":1}`: "no sources"} {
		if _, err := detect.Read(strings.NewReader(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestADamagedDetectorIsRefusedOrHarmless(t *testing.T) {
	dataset, settings, random := smallDataset(0.5), DefaultSettings(), seed.Rand(1)
	dataset.Scenarios = dataset.Scenarios[:1]
	sensor := dataset.Scenarios[0].Sensors[0]
	sensor.Times = sensor.Times[:80]
	for i := range sensor.Features {
		sensor.Features[i].Values = sensor.Features[i].Values[:80]
	}
	dataset.Scenarios[0].Sensors, settings.Parameters.Trees = []testbed.Sensor{sensor}, 2
	values := regexp.MustCompile(`[:\[,]-?\d[\d.e+-]*`)
	damage := []string{"0", "-1", "1", "3", "2000000000", "1e308", "-1e308", "null", "1,1"}
	for _, settings.Classifier = range classify.Choices.Values() {
		file, refused := saved(t, dataset, settings), 0
		places := values.FindAllIndex(file, -1)
		for range 300 {
			at := places[random.IntN(len(places))]
			detector, err := detect.Read(bytes.NewReader(slices.Concat(file[:at[0]+1], []byte(damage[random.IntN(len(damage))]), file[at[1]:])))
			if err != nil {
				refused++
			} else if scores, err := detector.Detect(t.Context(), &dataset.Scenarios[0]); err == nil {
				fuse(t, scoredBy(scores.Sources...), detector.Fuse)
			}
		}
		if refused == 0 {
			t.Errorf("%s: no damage was noticed", settings.Classifier)
		}
	}
}
