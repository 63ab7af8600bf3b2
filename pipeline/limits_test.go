package pipeline_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/pipeline"
)

func TestPipelinesJustWithinTheLimitsParse(t *testing.T) {
	var branches strings.Builder
	for i := range 40 {
		fmt.Fprintf(&branches, "- {name: l%[1]d, filter: a > 0}\n- {name: r%[1]d, filter: a > 1}\n", i)
		if fmt.Fprintf(&branches, "- {from: [l%[1]d, r%[1]d], filter: a > 2}\n", i); i%16 == 15 {
			branches.WriteString("- aggregate: {by: [a]}\n")
		}
	}
	for name, steps := range map[string]string{
		"a long list between braces":   "- {filter: 'a in [" + strings.Repeat("1,", 120_000) + "1]'}\n",
		"a long list in double quotes": `- {filter: "a in [` + strings.Repeat("1,", 120_000) + "1]\"}\n",
		"repeats":                      `- filter: s matches "` + strings.Repeat("[ab]{1000}", 60) + "\"\n",
		"a long pattern":               `- filter: s matches "` + strings.Repeat("ab", 60_000) + "\"\n",
		"branches":                     branches.String(),
	} {
		source := "steps:\n- read: {url: in, fields: {a: int, s: string}}\n" + steps + "- write: {url: out}\n"
		if _, err := pipeline.Parse("f.yaml", []byte(source), lookupEnv); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func FuzzRecording(f *testing.F) {
	pieces := []pipeline.Piece{{Name: "in", Text: []byte("a\nb\n"), Records: 2, Lines: 2}}
	f.Add((&pipeline.Recording{Tracks: []pipeline.Track{{Records: 2, Lines: 2, Pieces: pieces}, {}}, Rate: 5}).Encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		recording, err := pipeline.DecodeRecording(data)
		if err != nil {
			return
		}
		if again, err := pipeline.DecodeRecording(recording.Encode()); err != nil || again.Records() != recording.Records() {
			t.Fatalf("%+v does not survive encoding: %v", recording, err)
		}
	})
}
