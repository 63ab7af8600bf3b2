package pipeline

import "time"

const (
	// briefestHorizon is the least time on the clock that a playback gives a pipeline's longest window or wait.
	briefestHorizon = 2 * time.Second
	// fastestEventTime, a month in a second, keeps the times of any trial within those that a record can have.
	fastestEventTime = 30 * 24 * 60 * 60
)

// Playback is how a read of a harmless copy plays its track of the recording.
type Playback struct {
	// Track is its place among the recording's, and Lines is that track's.
	Track int
	Lines int64
	// Rate is in records a second. With 0 the track is played once, at full speed, and otherwise in laps.
	Rate float64
	// Event times start at From, move on by Lap with each lap, and are then drawn together by Scale, which is at most 1.
	From  int64
	Lap   time.Duration
	Scale float64
}

// EventTime returns the time of a record that was recorded with another. line counts from 0, over all laps.
func (p *Playback) EventTime(line, recorded int64) int64 {
	return p.From + int64((float64(line/p.Lines)*float64(p.Lap)+float64(recorded)-float64(p.From))*p.Scale)
}

// playbacks returns one for each source. The laps of all take the same time, so that their event times keep abreast.
// A source that ends, beside others that do not, is a table to them and is played once.
func (s *Spec) playbacks() (playbacks []*Playback) {
	outline, sources := &s.Trial.Outline, s.Sources()
	loops := func(source int) bool { return s.Trial.Rate > 0 && sources[source].Endless == s.Endless() }
	var looped float64
	for i, track := range outline.Tracks {
		if loops(i) {
			looped += float64(track.Records)
		}
	}
	lap, scale := outline.Span, 1.0
	if looped > 0 {
		lap, scale = s.eventPace(looped / s.Trial.Rate)
	}
	for i, track := range outline.Tracks {
		playback := &Playback{Track: i, Lines: max(track.Lines, 1), From: outline.From, Lap: lap, Scale: scale}
		if playbacks = append(playbacks, playback); loops(i) && track.Records > 0 {
			playback.Rate = s.Trial.Rate * float64(track.Records) / looped
		}
	}
	return playbacks
}

// eventPace returns the Lap and the Scale for laps of so many seconds. Event time keeps the recording's own pace, unless a
// small recording would then race through its windows and leave them empty, as no stream at that rate does.
func (s *Spec) eventPace(seconds float64) (lap time.Duration, scale float64) {
	var horizon, pairing time.Duration
	for _, step := range s.Steps {
		if operation, waits := step.Operation.(waiting); waits {
			horizon = max(horizon, operation.longestWait())
		}
		if join, joins := step.Operation.(*Join); joins && join.Within != AnyTime {
			pairing = max(pairing, join.Within)
		}
	}
	lap, fastest := s.Trial.Outline.Span, min(max(horizon.Seconds()/briefestHorizon.Seconds(), 1), fastestEventTime)
	if lap == 0 {
		lap = time.Duration(seconds * float64(time.Second))
	}
	if pairing > 0 {
		// Laps repeat their keys, so a record must not find partners in the next.
		lap, fastest = lap+pairing, fastestEventTime
	}
	return lap, min(1, fastest*seconds/lap.Seconds())
}
