package kafka

import (
	"bytes"
	"context"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
)

// screen keeps from a sink the rows that their topic forbids. A broker refuses only whole
// batches, and does so after the checkpoint, when it is too late to reject a row.
type screen struct {
	connector.Sink
	// ctx is kept because the calls of a sink have none.
	ctx context.Context
	// asker sends nothing. It has a client of its own, since Write may overlap with Commit.
	asker    *producer
	refusals []connector.Refusal
}

func (s *screen) Write(run []byte) (err error) {
	var (
		message connector.Message
		topic   string
		demands rules
	)
	// What lies between the start of run and rest has been screened, and is yet to be passed on.
	for rest, now := run, time.Now().UnixMilli(); len(rest) > 0; {
		passed := run[:len(run)-len(rest)]
		rest = message.Cut(rest)
		if own := s.asker.topicOf(&message, topic); own != topic {
			if demands, err = s.rulesOf(own); err != nil {
				return err
			}
			topic = own
		}
		if reason := demands.objection(&message, now); reason != "" {
			refusal := connector.Refusal{Row: bytes.Clone(message.Value), Reason: reason, Partition: message.Partition}
			s.refusals = append(s.refusals, refusal)
			if err := s.Sink.Write(passed); err != nil {
				return err
			}
			run = rest
		}
	}
	return s.Sink.Write(run)
}

func (s *screen) rulesOf(topic string) (r rules, err error) {
	if r = s.asker.book.lookUp(topic); time.Since(r.learned) < rulesLifetime {
		return r, nil
	}
	err = s.asker.insist(s.ctx, func() (err error) {
		if err = s.asker.connect(s.ctx); err == nil {
			r, err = s.asker.book.learn(s.ctx, s.asker.client, topic)
		}
		return err
	})
	return r, err
}

// Refused implements connector.Refuser.
func (s *screen) Refused() (refusals []connector.Refusal) {
	refusals, s.refusals = s.refusals, nil
	return refusals
}

// Trouble tells of the sink, or else of the wait for a topic's rules.
func (s *screen) Trouble() connector.Trouble {
	if trouble := connector.TroubleOf(s.Sink); trouble.Cause != nil {
		return trouble
	}
	return s.asker.Trouble()
}

func (s *screen) Close() error {
	s.asker.Close()
	return s.Sink.Close()
}

func (s *screen) Abort() {
	s.asker.Close()
	s.Sink.Abort()
}
