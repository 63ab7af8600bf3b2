package worker

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/tsalps/tsalps/transport"
)

// answerWithin is how long one server gets to answer before the next is asked.
const answerWithin = 2 * time.Second

// turnedAwayError ends a worker, since at the address of each of its servers is a process that will not work with it.
type turnedAwayError struct{ error }

// errReplaced explains that for a worker whose servers have been emptied, or have given way to others.
var errReplaced = errors.New("another cluster is now at the addresses of all its servers: " +
	"start this worker again to join that one, or once its own is back")

// servers is what a worker knows of the cluster's servers.
type servers struct {
	node *transport.Node
	// given are those that the user named.
	given []string

	lock  sync.Mutex
	known []string
	// answered is the one to ask first.
	answered string
}

func (s *servers) learn(addresses []string) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if len(addresses) > 0 {
		s.known = addresses
	}
}

// members returns all the servers, or none if the cluster has not yet said which they are.
func (s *servers) members() []string {
	s.lock.Lock()
	defer s.lock.Unlock()
	return s.known
}

// ask makes a call to one server after another, until one answers.
func ask[Request, Answer any](
	ctx context.Context, s *servers, call transport.Call[Request, Answer], request Request,
) (answer Answer, err error) {
	s.lock.Lock()
	known, addresses := s.known, slices.Concat([]string{s.answered}, s.known, s.given)
	s.lock.Unlock()
	var failures []error
	hopeful := slices.Clone(known)
	if len(known) == 0 {
		hopeful = slices.Clone(s.given)
	}
	for i, address := range addresses {
		if address == "" || slices.Index(addresses, address) < i {
			continue
		}
		patient, cancel := context.WithTimeout(ctx, answerWithin)
		answer, err = call.Do(patient, s.node, address, request)
		if cancel(); err == nil {
			s.lock.Lock()
			s.answered = address
			s.lock.Unlock()
			return answer, nil
		}
		if failures = append(failures, err); transport.TurnedAway(err) {
			hopeful = slices.DeleteFunc(hopeful, func(server string) bool { return server == address })
		}
	}
	if err = errors.Join(failures...); len(hopeful) > 0 {
		return answer, err
	}
	if len(known) > 0 {
		err = errors.Join(err, errReplaced)
	}
	return answer, turnedAwayError{err}
}
