package campaign

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path/filepath"
	"slices"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/tsalps/tsalps/experiments/figure"
	"github.com/tsalps/tsalps/experiments/rig"
)

const mebibyte = 1 << 20

// sample is what a process holds at one time. Memory and disk are in MiB.
type sample struct {
	process                                      string
	at                                           time.Duration
	memory, goroutines, descriptors, disk, files float64
}

// sampleOf asks a process for its metrics, and looks at its data directory.
func sampleOf(ctx context.Context, process *rig.Process, at time.Duration) (sample, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+process.Address+"/metrics", nil)
	if err != nil {
		return sample{}, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return sample{}, err
	}
	defer response.Body.Close() //nolint:errcheck // It was only read.
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(response.Body)
	value := func(name string) float64 {
		for _, metric := range families[name].GetMetric() {
			return metric.GetGauge().GetValue()
		}
		err = errors.Join(err, fmt.Errorf("%s has no metric %s", process.Name, name))
		return 0
	}
	s := sample{
		process: process.Name, at: at, memory: value("process_resident_memory_bytes") / mebibyte,
		goroutines: value("go_goroutines"), descriptors: value("process_open_fds"),
	}
	s.measureDisk(process.Data())
	return s, err
}

// measureDisk passes over the files that are deleted meanwhile.
func (s *sample) measureDisk(directory string) {
	_ = filepath.WalkDir(directory, func(_ string, entry fs.DirEntry, gone error) error {
		if gone == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				s.files, s.disk = s.files+1, s.disk+float64(info.Size())/mebibyte
			}
		}
		return nil
	})
}

// samples are those of all processes, in the order of time.
type samples []sample

func (all samples) processes() []string {
	return figure.Distinct(all, func(s sample) string { return s.process })
}

func (all samples) of(process string) samples {
	return those(all, func(s sample) bool { return s.process == process })
}

// sums adds up each round of samples.
func (all samples) sums() (sums samples) {
	for round := range slices.Chunk(all, len(all.processes())) {
		var sum sample
		for _, s := range round {
			sum.memory, sum.disk, sum.files = sum.memory+s.memory, sum.disk+s.disk, sum.files+s.files
			sum.goroutines, sum.descriptors = sum.goroutines+s.goroutines, sum.descriptors+s.descriptors
		}
		sums = append(sums, sum)
	}
	return sums
}

func (all samples) writeCSV(w io.Writer) error {
	columns := figure.Columns[sample]{{Name: "seconds", Decimals: 1, Of: func(s sample) float64 { return s.at.Seconds() }}}
	for _, g := range gauges() {
		columns = append(columns, g.Column)
	}
	rows := [][]string{columns.Names("process")}
	for _, s := range all {
		rows = append(rows, columns.Row(s, s.process))
	}
	return csv.NewWriter(w).WriteAll(rows)
}
