package sweep

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/experiments/bench"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/scaler"
)

func rowsOf(t *testing.T, in input) (bench.Digest, error) {
	t.Helper()
	dir := t.TempDir()
	path, createErr := in.create(filepath.Join(dir, "input"), smallFileBytes)
	definitions, err := pipeline.Define("job.yaml", in.job(path).File, nil, dir)
	if err := errors.Join(createErr, err); err != nil {
		return bench.Digest{}, err
	}
	spec, err := definitions[0].Parse()
	if err != nil {
		return bench.Digest{}, err
	}
	job, err := dataplane.Start(t.Context(), spec, pipeline.Plan{Epoch: 1, Stages: scaler.FirstStages(spec, 2)}, dataplane.Options{})
	if err == nil {
		err = job.Wait()
	}
	rows, digestErr := bench.DigestOf(filepath.Join(dir, bench.Output))
	return rows, errors.Join(err, digestErr)
}

func TestEachInputGivesRows(t *testing.T) {
	rows := map[string]bench.Digest{}
	for _, in := range inputs() {
		var err error
		if rows[in.name], err = rowsOf(t, in); err != nil || rows[in.name].Rows < 2 {
			t.Errorf("%s: %d rows, %v", in.name, rows[in.name].Rows, err)
		}
	}
	if rows["gzip"] != rows["plain"] || rows["small-files"] != rows["plain"] {
		t.Error("the rows depend on how the same lines are stored")
	}
}
