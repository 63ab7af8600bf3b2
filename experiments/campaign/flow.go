package campaign

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/tsalps/tsalps/pipeline/sleep"
)

func (r reading) text() []byte {
	text, _ := json.Marshal(r) // Its fields always encode.
	return text
}

// readOutputs holds all that is published to the twins, until ctx ends. Rows on MQTT come by themselves.
func (s *site) readOutputs(ctx context.Context) {
	polls := []func() error{s.kafka.poll}
	for _, o := range s.outputsOn(onDisk) {
		polls = append(polls, (&fileReader{output: o, path: filepath.Join(s.Dir, o.place)}).poll)
	}
	for sleep.For(ctx, pollInterval) == nil {
		for _, poll := range polls {
			s.check(poll())
		}
	}
}

// feed gives a job the readings from one number up to another.
func (s *site) feed(ctx context.Context, j *job, from, to int) error {
	var readings []reading
	for n := from; n < to; n++ {
		readings = append(readings, readingAt(n))
		for _, o := range j.outputs {
			o.expect(readings[n-from])
		}
	}
	switch j.input {
	case onKafka:
		return s.kafka.send(ctx, readings)
	case onMQTT:
		return s.mqtt.send(readings)
	default:
		return appendTo(filepath.Join(s.Dir, j.name+".jsonl"), readings)
	}
}

// startFeeding keeps every job at the pace of the readings, until stopFeeding is called.
func (s *site) startFeeding(ctx context.Context) error {
	for _, j := range s.jobs {
		if err := s.feed(ctx, j, 0, 1); err != nil {
			return err
		}
	}
	// A broker drops what comes before the subscription, so the first reading is sent until it has come through.
	if err := s.await(ctx, func() (int, error) {
		distance, lack := s.mqtt.output.arrears(1)
		if lack != nil {
			lack = errors.Join(lack, s.mqtt.send([]reading{readingAt(0)}))
		}
		return distance, lack
	}); err != nil {
		return err
	}
	feeding, stop := context.WithCancel(ctx)
	s.began, s.stopFeeding = time.Now(), stop
	for _, j := range s.jobs {
		s.feeders.Go(func() {
			for fed := 1; sleep.For(feeding, feedInterval) == nil; {
				due := s.due()
				if err := s.feed(ctx, j, fed, due); err != nil {
					s.check(fmt.Errorf("feeding %s: %w", j.name, err))
				}
				fed = due
			}
		})
	}
	return nil
}

// due returns how many readings each job should have had by now.
func (s *site) due() int { return 1 + int(time.Since(s.began)/spacing) }

// awaitOutput returns once every output has all that is due from the readings before its mark.
func (s *site) awaitOutput(ctx context.Context, markOf func(output) int) error {
	return s.await(ctx, func() (distance int, lacks error) {
		for _, o := range s.outputs() {
			more, lack := o.arrears(markOf(o))
			distance, lacks = distance+more, errors.Join(lacks, lack)
		}
		return distance, lacks
	})
}
