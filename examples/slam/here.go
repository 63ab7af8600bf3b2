package main

import (
	"context"
	"time"

	"github.com/tsalps/tsalps"
)

// runHere has the robot feed a pipeline in this process, and times each scan until its estimate is back.
func runHere(ctx context.Context, o *options, t *tour) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	began, scans := time.Now(), make(chan Scan)
	due := func(number int) time.Time {
		return began.Add(time.Duration(number+1) * time.Second / time.Duration(o.rate))
	}
	go func() {
		defer close(scans)
		for _, scan := range t.scans {
			time.Sleep(time.Until(due(scan.Number)))
			select {
			case scans <- scan:
			case <-ctx.Done():
				return
			}
		}
	}()
	p := tsalps.New("slam", unit())
	tsalps.Take(filter(tsalps.Feed(p, scans, tsalps.Read{}), o), func(estimate Estimate) error {
		if t.note(estimate); estimate.Map == nil {
			t.latencies = append(t.latencies, time.Since(due(estimate.Number)))
		}
		return nil
	})
	_, err := p.Run(ctx, tsalps.Options{})
	return err
}
