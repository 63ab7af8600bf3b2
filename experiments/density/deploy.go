package density

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/experiments/rig"
)

const rulesFile = "rules.yaml"

// plainFile writes each rule out in full, as one document of a file, with any more lines at its top.
func (s *scene) plainFile(more string) (name string, err error) {
	var text bytes.Buffer
	for device := range s.twin.rules {
		k := s.twin.kindOf(device)
		rule := filledIn(s.feed.document(k.name, k.steps), ruleName(device), deviceName(device), limitOf(device))
		text.WriteString(more + rule + "---\n")
	}
	text.WriteString(more + s.canaryDocument(1))
	return rulesFile, s.write(rulesFile, text.Bytes())
}

func (s *scene) write(name string, text []byte) error {
	return os.WriteFile(filepath.Join(s.Dir, name), text, 0o600)
}

// deploy applies a file of all rules and the canary, and returns the time until all of them run.
func (s *scene) deploy(ctx context.Context, file string) (time.Duration, error) {
	began := time.Now()
	if _, err := s.Run(ctx, "apply", file); err != nil {
		return 0, err
	}
	err := s.awaitRunning(ctx, 1)
	return time.Since(began), err
}

// awaitRunning returns once the server says that every rule runs, and the canary shows that messages get through.
func (s *scene) awaitRunning(ctx context.Context, edition int) error {
	ctx, cancel := context.WithTimeout(ctx, runPatience)
	defer cancel()
	if err := rig.Await(ctx, func() error {
		asked := time.Now()
		overview, err := s.client.Overview(ctx, view.Query{Limit: 1})
		if totals := overview.Totals; err == nil && totals.Running <= len(s.twin.rules) {
			err = fmt.Errorf("only %d of %d pipelines run", totals.Running, totals.Pipelines)
			time.Sleep(min(10*time.Since(asked), time.Second)) // Asking must not slow their start.
		}
		return err
	}); err != nil {
		return err
	}
	return s.awaitCanary(ctx, edition)
}
