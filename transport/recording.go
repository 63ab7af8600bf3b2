package transport

import (
	"context"
	"encoding/gob"
	"errors"
	"net"
)

// A recording has a connection of its own. As the answer to a call, its megabytes would hold up the heartbeats.
const recordingProtocol = "recording"

type recorded struct {
	Recording []byte
	Problem   string
}

// ServeRecordings has a worker record the input of the jobs that it leads, on request, until node is closed.
func ServeRecordings(node *Node, record func(context.Context, Job) ([]byte, error)) {
	serve := func(conn net.Conn) {
		defer conn.Close() //nolint:errcheck // Whoever asked learns of a failure from the close.
		var job Job
		var answer recorded
		err := gob.NewDecoder(conn).Decode(&job)
		if err == nil {
			answer.Recording, err = record(node.life, job)
		}
		if err != nil {
			answer.Problem = err.Error()
		}
		_ = gob.NewEncoder(conn).Encode(answer)
	}
	listener := node.Listener(recordingProtocol)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go serve(conn)
		}
	}()
}

// FetchRecording has the lead at address record some of its job's input, and returns that encoded.
func FetchRecording(ctx context.Context, node *Node, address string, job Job) ([]byte, error) {
	conn, err := node.Dial(ctx, address, recordingProtocol)
	if err != nil {
		return nil, err
	}
	hangUp := func() { _ = conn.Close() }
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()
	var answer recorded
	if err = gob.NewEncoder(conn).Encode(job); err == nil {
		err = gob.NewDecoder(conn).Decode(&answer)
	}
	if answer.Problem != "" {
		err = errors.New(answer.Problem)
	}
	return answer.Recording, err
}
