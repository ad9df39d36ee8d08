package bayes

import (
	"slices"
	"strconv"
	"strings"
)

// The words by which people say that a node has fallen or alerted, and that it has not.
var (
	compromisedWords = []string{
		"1", "true", "t", "yes", "y", "on", "compromised", "attack", "attacked", "under attack", "alert", "alerted", "alarm", "alarmed", "malicious",
		"anomaly", "anomalous", "abnormal", "intrusion", "infected", "breach", "breached", "hacked", "exploited", "fired", "triggered", "tripped",
		"detected", "raised", "hit", "positive", "present", "bad", "unsafe", "insecure", "suspicious", "threat",
	}
	safeWords = []string{
		"0", "false", "f", "no", "n", "off", "safe", "normal", "ok", "okay", "benign", "clean", "clear", "secure", "healthy", "fine", "good",
		"quiet", "none", "negative", "absent", "uncompromised", "undetected", "no alert", "no alarm", "no attack", "not compromised", "not detected",
	}
)

// IsSafeWord reports whether a state says that nothing happened.
func IsSafeWord(state string) bool { return slices.Contains(safeWords, plainWord(state)) }

var joinersToSpaces = strings.NewReplacer("_", " ", "-", " ")

func plainWord(state string) string { return strings.ToLower(joinersToSpaces.Replace(state)) }

// CompromisedState returns which of two states means compromised, or -1 if their
// names do not tell. One known word is enough. Numbers tell only beside 0 or -1,
// as 1 and 2 are levels.
func CompromisedState(states []string) int {
	if len(states) != 2 {
		return -1
	}
	var leans [2]int
	for i, state := range states {
		other, err := strconv.ParseFloat(states[1-i], 64)
		switch word := plainWord(state); {
		case state == "1" && err == nil && other > 0, state == "0" && err == nil && other < 0:
		case state != "-1" && slices.Contains(compromisedWords, word):
			leans[i] = 1
		case slices.Contains(safeWords, word):
			leans[i] = -1
		}
	}
	if leans[0] == leans[1] {
		return -1
	}
	return slices.Index(leans[:], max(leans[0], leans[1]))
}
