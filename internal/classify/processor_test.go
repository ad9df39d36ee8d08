package classify

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"credence/internal/seed"
)

// A lab's workers may differ in their vector instructions, and must still give equal results.
func TestModelsDoNotDependOnVectorWidth(t *testing.T) {
	const narrow = "SIMD_DISABLE"
	digest, random := sha256.New(), seed.Rand(1, "width")
	train, test := noisySample(random, 777, 19, 3).training(t), noisySample(random, 101, 19, 3).training(t)
	for _, c := range classifiers {
		model := fit(t, c, train, Settings{Trees: 3})
		if err := json.NewEncoder(digest).Encode(model); err != nil {
			t.Fatal(err)
		}
		fmt.Fprint(digest, predict(t, model, test.Table, test.Rows))
	}
	want := fmt.Appendf(nil, "%x", digest.Sum(nil))
	if os.Getenv(narrow) != "" {
		t.Logf("%s", want)
		return
	}
	again := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run", t.Name())
	again.Env = append(os.Environ(), narrow+"=avx512")
	if got, err := again.Output(); err != nil || !bytes.Contains(got, want) {
		t.Errorf("without AVX-512: %s (error: %v); want %s", got, err, want)
	}
}
