package scaler

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tsalps/tsalps/forecast"
	"github.com/tsalps/tsalps/pipeline/trace"
	"github.com/tsalps/tsalps/scaler/recovery"
)

// memoryVersion is the first byte of an encoded Memory.
const memoryVersion = 1

// Memory is what ALPS takes long to learn. A forecaster is kept as the history
// that it learns from, so it can change between releases. The zero value is empty.
type Memory struct{ kept keptMemory }

// keptMemory is the stored format.
type keptMemory struct {
	// Rates has a value for each HistoryStep from Start on.
	Start time.Time
	Rates []float32
	// Risk, Debt and Usual are the planner's.
	Risk        []float64
	Debt, Usual float64
	Stages      map[string]keptStage
	// Recovery is empty in what was stored before it existed.
	Recovery recovery.Model
	// Knowledge is self-tuning's, and has a version of its own.
	Knowledge []byte
}

type keptStage struct{ Cost, Bend, Caution float64 }

// Memory returns a copy of what has been learnt.
func (a *ALPS) Memory() Memory {
	p := &a.planner
	kept := keptMemory{
		Start: a.history.Start, Rates: narrow(a.history.Values), Stages: map[string]keptStage{},
		Risk: slices.Clone(p.lookahead.risk.records), Debt: p.budget.debt, Usual: p.lookahead.usual.value(), Recovery: a.chiron.model,
	}
	for _, s := range a.stages {
		kept.Stages[s.Name] = keptStage{Cost: s.cost.seconds.value(), Bend: s.cost.bend, Caution: s.pace.caution}
	}
	return Memory{kept}
}

// Recall takes the place of what a has learnt of the load and of failures.
// It replays the history, in up to some tenths of a second.
func (a *ALPS) Recall(memory Memory) {
	past := memory.History()
	a.chiron.model = memory.kept.Recovery
	a.history = newHistory(HistoryStep)
	a.history.Start = past.Start
	for _, rate := range past.Values {
		a.history.append(rate)
	}
	if p, kept := &a.planner, &memory.kept; len(kept.Risk) == riskBins && kept.Usual > 0 {
		copy(p.lookahead.risk.records, kept.Risk)
		p.budget.debt, p.lookahead.usual = kept.Debt, average{kept.Usual * HistoryStep.Seconds(), HistoryStep.Seconds()}
	}
	for _, s := range a.stages {
		if kept, ok := memory.kept.Stages[s.Name]; ok && kept.Cost > 0 && !s.cost.known() {
			// It counts as one record, so the first work that is seen outweighs it.
			s.cost.seconds, s.cost.bend, s.pace.caution = average{kept.Cost, 1}, kept.Bend, kept.Caution
		}
	}
}

// History returns the arrivals at all sources together, in records a second, with NaN for gaps.
func (m Memory) History() trace.Series {
	series := trace.Series{Start: m.kept.Start, Step: HistoryStep, Values: make([]float64, len(m.kept.Rates))}
	for i, rate := range m.kept.Rates {
		series.Values[i] = float64(rate)
	}
	return series
}

// WithHistory returns m with the rates of loaded in place of its own, wherever loaded has one.
// loaded must have timestamps. The last HistorySteps of the two together are kept.
func (m Memory) WithHistory(loaded trace.Series) Memory {
	own, loaded := m.History(), loaded.Resample(HistoryStep)
	loaded.Start = loaded.Start.Round(HistoryStep)
	start, end := loaded.Start, loaded.Time(len(loaded.Values))
	if len(own.Values) > 0 {
		start = slices.MinFunc([]time.Time{start, own.Start}, time.Time.Compare)
		end = slices.MaxFunc([]time.Time{end, own.Time(len(own.Values))}, time.Time.Compare)
	}
	merged := slices.Repeat([]float64{math.NaN()}, min(int(end.Sub(start)/HistoryStep), HistorySteps))
	m.kept.Start = end.Add(-time.Duration(len(merged)) * HistoryStep)
	for _, series := range []trace.Series{own, loaded} {
		for i, rate := range series.Values {
			if at := series.Time(i).Sub(m.kept.Start) / HistoryStep; at >= 0 && rate >= 0 {
				merged[at] = rate
			}
		}
	}
	m.kept.Rates = narrow(merged)
	return m
}

func narrow(values []float64) []float32 {
	narrowed := make([]float32, len(values))
	for i, value := range values {
		narrowed[i] = float32(min(value, forecast.MostLoad))
	}
	return narrowed
}

// MarshalBinary implements encoding.BinaryMarshaler.
func (m Memory) MarshalBinary() ([]byte, error) {
	encoded := bytes.NewBuffer([]byte{memoryVersion})
	err := gob.NewEncoder(encoded).Encode(m.kept)
	return encoded.Bytes(), err
}

// UnmarshalBinary implements encoding.BinaryUnmarshaler. No data is an empty Memory.
func (m *Memory) UnmarshalBinary(data []byte) error {
	switch *m = (Memory{}); {
	case len(data) == 0:
		return nil
	case data[0] != memoryVersion:
		return fmt.Errorf("the scaler's memory has version %d, and this program reads version %d", data[0], memoryVersion)
	}
	var kept keptMemory
	if err := gob.NewDecoder(bytes.NewReader(data[1:])).Decode(&kept); err != nil {
		return fmt.Errorf("the scaler's memory is damaged: %w", err)
	}
	if !kept.plausible() {
		return errors.New("the scaler's memory is damaged: it has a number that cannot have been learnt")
	}
	m.kept = kept
	return nil
}

// plausible keeps out numbers that the models would never recover from.
func (k *keptMemory) plausible() bool {
	within := func(value, least, most float64) bool { return value >= least && value <= most }
	isCount := func(value float64) bool { return within(value, 0, math.MaxFloat32) }
	for _, stage := range k.Stages {
		if !isCount(stage.Cost) || !within(stage.Bend, 0, steepestBend) || !within(stage.Caution, 1, mostCaution) {
			return false
		}
	}
	return k.Recovery.Plausible() && isCount(k.Usual) && within(k.Debt, -mostCredit, mostDebt) &&
		!slices.ContainsFunc(k.Risk, func(records float64) bool { return !isCount(records) }) &&
		!slices.ContainsFunc(k.Rates, func(rate float32) bool { return rate < 0 || rate > math.MaxFloat32 })
}

// Knowledge returns what self-tuning has stored beside the rest. ALPS does not look inside.
func (m Memory) Knowledge() []byte { return m.kept.Knowledge }

// WithKnowledge returns m with that.
func (m Memory) WithKnowledge(knowledge []byte) Memory {
	m.kept.Knowledge = knowledge
	return m
}
