package kafka

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/tsalps/tsalps/dataplane/connector"
)

const (
	// commitTimeout bounds how long the next checkpoint waits for the group.
	commitTimeout = 3 * time.Second
	// commitRefresh is how often offsets that stand still are committed again, since a group with no members expires them.
	commitRefresh = time.Minute
)

// group is the user's consumer group, which is told how far the pipeline has come. Calls of Release do not overlap.
type group struct {
	connector.Health
	committed []byte
	at        time.Time
}

// startAfresh gives a source with no checkpoint its partitions.
func (s *source) startAfresh(ctx context.Context, found *survey) error {
	committed, err := s.committed(ctx)
	if err != nil {
		return err
	}
	begins := found.starts
	if s.place.Latest {
		begins = found.ends
	} else if !s.place.Since.IsZero() {
		if begins, err = s.admin.ListOffsetsAfterMilli(ctx, max(s.place.Since.UnixMilli(), 0), s.place.Topics...); err != nil {
			return err
		}
	}
	var marks []bookmark
	for _, topic := range found.topics.Sorted() {
		for number := range int32(len(topic.Partitions)) {
			at := bookmark{Topic: topic.Topic, Number: number, TopicID: topic.ID, Limit: noLimit}
			if s.place.Bounded {
				at.Limit = offsetOf(found.ends, at.Topic, number)
			}
			if own, ok := committed.Lookup(at.Topic, number); ok && own.At >= 0 {
				at.Next = own.At
			} else if len(committed[at.Topic]) > 0 {
				// The group has read the topic, so this partition is newer than its last commit, or was empty then.
				at.Next = offsetOf(found.starts, at.Topic, number)
			} else {
				at.Next = offsetOf(begins, at.Topic, number)
			}
			if at.Next < 0 || at.Limit < 0 {
				return fmt.Errorf("the offsets of %s[%d] are not known, since its leader does not tell them", at.Topic, number)
			}
			marks = append(marks, at)
		}
	}
	s.lock.Lock()
	defer s.lock.Unlock()
	for _, at := range marks {
		_, promised := committed.Lookup(at.Topic, at.Number)
		s.add(at).unpromised = !promised
	}
	return nil
}

// committed returns the offsets that the group has, if there is one.
func (s *source) committed(ctx context.Context) (kadm.OffsetResponses, error) {
	if s.place.Group == "" {
		return nil, nil
	}
	offsets, err := fetchOffsets(ctx, s.admin, s.place.Group)
	offsets.DeleteFunc(func(offset kadm.OffsetResponse) bool { return offset.At < 0 })
	return offsets, err
}

// fetchOffsets fails while a transaction that commits to the group is open.
func fetchOffsets(ctx context.Context, admin *kadm.Client, group string) (kadm.OffsetResponses, error) {
	offsets, err := admin.FetchOffsets(kadm.RequireStable(ctx), group)
	if err == nil {
		err = offsets.Error()
	}
	if err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return nil, fmt.Errorf("the offsets of the group %q: %w", group, err)
	}
	return offsets, nil
}

// Release commits a position to the group. One that fails is made good by the next.
func (s *source) Release(encoded []byte) {
	var at position
	switch {
	case s.place.Group == "" || s.surveys.Trouble().Cause != nil:
		return
	case bytes.Equal(encoded, s.group.committed) && time.Since(s.group.at) < commitRefresh:
		return
	case connector.Resume{State: encoded}.Decode(positionFormat, &at) != nil || len(at.Partitions) == 0:
		return
	}
	var offsets kadm.Offsets
	for _, p := range at.Partitions {
		offsets.Add(kadm.Offset{Topic: p.Topic, Partition: p.Number, At: p.Next, LeaderEpoch: -1})
	}
	ctx, cancel := context.WithTimeout(s.running, commitTimeout)
	defer cancel()
	answers, err := s.admin.CommitOffsets(ctx, s.place.Group, offsets)
	if err == nil {
		// A topic that was made again may have fewer partitions.
		answers.DeleteFunc(func(answer kadm.OffsetResponse) bool { return errors.Is(answer.Err, kerr.UnknownTopicOrPartition) })
		err = answers.Error()
	}
	switch {
	case err == nil:
		s.group.committed, s.group.at = encoded, time.Now()
	case errors.Is(err, kerr.UnknownMemberID) || errors.Is(err, kerr.IllegalGeneration):
		err = fmt.Errorf("the group %q takes no offsets while it has members; stop them, or name another group", s.place.Group)
	default:
		err = fmt.Errorf("the group %q takes no offsets: %w", s.place.Group, err)
	}
	s.group.Note(err)
}
