package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/tsalps/tsalps"
)

// runOnCluster has a cluster replay the scans from a file, which it can read again after losing any worker.
func runOnCluster(ctx context.Context, o *options, t *tour) error {
	scans, estimates := filepath.Join(o.directory, "scans.jsonl"), filepath.Join(o.directory, "estimates.jsonl")
	if _, err := os.Stat(estimates); err == nil {
		return fmt.Errorf("%s is from an earlier run; delete it and the pipeline slam", estimates)
	}
	var lines bytes.Buffer
	for _, scan := range t.scans {
		if err := json.NewEncoder(&lines).Encode(scan); err != nil {
			return err
		}
	}
	if err := os.WriteFile(scans, lines.Bytes(), 0o666); err != nil {
		return err
	}
	as := tsalps.As
	p := tsalps.New("slam", unit())
	filter(p.Read(tsalps.Read{
		URL: scans, More: tsalps.Fields{as("replay", tsalps.Fields{as("rate", o.rate)})},
		Fields: tsalps.Fields{
			as("number", "int"), as("forward", "float"), as("side", "float"), as("turn", "float"),
			as("ranges", "json"), as("last", "bool"),
		},
	}), o).Write(tsalps.Write{URL: estimates})
	if err := p.Apply(ctx, o.server); err != nil {
		return err
	}
	fmt.Printf("Waiting for the map. `status slam --server %s` shows the tasks and the latency.\n", o.server)
	for t.grid == nil {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(200 * time.Millisecond):
		}
		if err := t.read(estimates); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// read replaces the estimates with those in the whole lines of a file.
func (t *tour) read(path string) error {
	text, err := os.ReadFile(path)
	t.estimates, t.resamplings = nil, 0
	for line := range bytes.Lines(text[:bytes.LastIndexByte(text, '\n')+1]) {
		var estimate Estimate
		if err := json.Unmarshal(line, &estimate); err != nil {
			return err
		}
		t.note(estimate)
	}
	return err
}
