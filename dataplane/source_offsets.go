package dataplane

import (
	"slices"
	"time"

	"github.com/tsalps/tsalps/pipeline"
)

// dealtInterval is how often the position of a source with a consumer group is noted, in a job that takes no checkpoints.
const dealtInterval = CommitInterval / 4

// noteDealt is called by the reader between two chunks. The group is then all that a later run can go on from.
func (s *source) noteDealt(ending bool) {
	if s.job.store != nil || !s.Capabilities().KeepsPosition || !ending && time.Since(s.dealtAt) < dealtInterval {
		return
	}
	position, err := s.input.Position()
	if err != nil {
		s.fail(err)
	}
	s.dealing.Lock()
	defer s.dealing.Unlock()
	s.dealt, s.dealtAt = position, time.Now()
}

// mark returns once the reader holds no chunk that a barrier with no cut has to be behind. For one that seals the output,
// it picks the position to release once that is committed. Records in a keyed stage's state are in no output until the end.
func (s *source) mark(b *barrier) {
	keyed := slices.ContainsFunc(s.job.spec.Stages, func(stage *pipeline.Stage) bool { return stage.Partitioning != pipeline.None })
	s.dealing.Lock()
	defer s.dealing.Unlock()
	if b.seal && (b.final || !keyed) {
		s.position = s.dealt
	}
}
