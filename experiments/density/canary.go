package density

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tsalps/tsalps/experiments/rig"
)

const (
	canaryName, canaryFile = "canary", "canary.yaml"
	// canarySteps give a row for each message, whose value is the edition of the rule.
	canarySteps = `
  - filter: device == "${DEVICE}"
  - aggregate: {by: [device], window: {count: 1}, compute: {value: max(temp), last: max(seq)}}
  - map: {value: value + ${LIMIT}}`
)

// canary is one more rule, outside the twin. It shows when messages get through, and it is the one that is edited.
type canary struct {
	// edition is the one that wrote the latest row.
	edition atomic.Int64
}

// hear reports whether a row is the canary's.
func (c *canary) hear(row []byte) bool {
	rest, ours := strings.CutPrefix(string(row), `{"device":"`+canaryName+`","value":`)
	if ours {
		var edition int64
		_, _ = fmt.Sscanf(rest, "%d", &edition) // A garbled row is of no edition.
		c.edition.Store(edition)
	}
	return ours
}

func (s *scene) canaryDocument(edition int) string {
	return filledIn(s.feed.document(canaryName, canarySteps), canaryName, canaryName, edition)
}

// awaitCanary sends it messages until an edition answers. They are too old to move any clock.
func (s *scene) awaitCanary(ctx context.Context, edition int) error {
	s.canary.edition.Store(0)
	message := appendMessage(nil, canaryName, reading{at: firstMillis})
	return rig.Await(ctx, func() error {
		if s.canary.edition.Load() == int64(edition) {
			return nil
		}
		if _, err := s.feed.input.Write(s.feed.frame(nil, canaryName, message)); err != nil {
			return err
		}
		return fmt.Errorf("no row has come from edition %d of the rule %q", edition, canaryName)
	})
}

// editByCommand returns how long "tsalps apply" takes to edit the canary, once that edition has answered.
func (s *scene) editByCommand(ctx context.Context, edition int) (time.Duration, error) {
	if err := s.write(canaryFile, []byte(s.canaryDocument(edition))); err != nil {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	began := time.Now()
	if _, err := s.Run(ctx, "apply", canaryFile); err != nil {
		return 0, err
	}
	took := time.Since(began)
	return took, s.awaitCanary(ctx, edition)
}
