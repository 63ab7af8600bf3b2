package demo

import (
	_ "embed"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/tsalps/tsalps/pipeline"
)

//go:embed pipeline.yaml
var pipelineFile []byte

const (
	// The places of the two stages of pipelineFile.
	sourceStage, keyedStage = 0, 1
	// The load is between these, in records a second.
	quietRate, peakRate = 1500, 12000
	traceRows           = 150
	// hotSpells is how many keys are the hottest in turn.
	hotSpells = 3
)

// stream is the load that every contestant is given.
type stream struct {
	duration time.Duration
	trace    string
	records  float64
}

// newStream writes the trace into directory: a quiet start, a wave, and a quiet end.
func newStream(directory string, duration time.Duration) (*stream, error) {
	const waveStart, waveLength = 0.08, 0.8
	s := &stream{duration: duration, trace: filepath.Join(directory, "load.csv")}
	var rows []byte
	for row := range traceRows {
		phase := min(max((float64(row)/traceRows-waveStart)/waveLength, 0), 1)
		rate := math.Round(quietRate + (peakRate-quietRate)*(1-math.Cos(2*math.Pi*phase))/2)
		rows = fmt.Appendln(rows, rate)
		s.records += rate * duration.Seconds() / traceRows
	}
	return s, os.WriteFile(s.trace, rows, 0o600)
}

// spec returns the pipeline on this stream, under a name of its own.
func (s *stream) spec(name string) (*pipeline.Spec, error) {
	variables := map[string]string{
		"NAME":  name,
		"TRACE": s.trace,
		"STEP":  (s.duration / traceRows).String(),
		"SHIFT": strconv.Itoa(int(s.records/hotSpells) + hotSpells),
	}
	specs, err := pipeline.Parse("pipeline.yaml", pipelineFile, func(variable string) (string, bool) {
		value, set := variables[variable]
		return value, set
	})
	if err != nil {
		return nil, err
	}
	return specs[0], nil
}
