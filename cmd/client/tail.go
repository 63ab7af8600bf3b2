package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/controller/api"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/sleep"
	"github.com/tsalps/tsalps/raftstore"
)

const (
	tailPause = 200 * time.Millisecond
	// tailSilence is how long no record passes before tail says so.
	tailSilence = 3 * time.Second
	// tailPatience is how long it goes on asking a cluster that does not answer.
	tailPatience = 30 * time.Second
)

func tailCommand() *cli.Command {
	return definition{
		name: "tail", usage: "print a live sample of the records that leave a step", arguments: "NAME STEP",
		details: "It prints one JSON object a line, at most 100 a second, and never slows the pipeline.\n" +
			"'tsalps status NAME' lists the steps.",
		example: "tail subreddit-activity activity -n 5",
		flags: []cli.Flag{
			&cli.UintFlag{Name: "lines", Aliases: []string{"n"}, Usage: "stop after `N` records", DefaultText: "never"},
		},
		action: func(s *session) error {
			client, err := s.connect()
			if err != nil {
				return err
			}
			t := &tail{session: s, client: client, flowed: time.Now(), said: map[string]bool{}}
			// A write to a reader that has stopped cannot be interrupted.
			ended := make(chan error, 1)
			go func() { ended <- t.follow(s.Context.Context) }()
			select {
			case err = <-ended:
			case <-s.Done():
			}
			// Ctrl-C is how it is meant to end, and a closed pipe is a reader that has seen enough.
			if s.Err() != nil || errors.Is(err, syscall.EPIPE) {
				err = nil
			}
			return err
		},
	}.build()
}

// tail is one run of the command.
type tail struct {
	*session
	client *api.Client
	// after is the cursor.
	after   string
	printed uint
	// flowed is when records last passed, and hindrance what has been said since about why none do.
	flowed    time.Time
	hindrance string
	said      map[string]bool
}

func (t *tail) follow(ctx context.Context) error {
	caller, err := t.client.Caller(ctx)
	if err != nil {
		return err
	}
	for heard := time.Now(); !t.sated(); {
		sample, err := t.client.Sample(ctx, t.argument(0), t.argument(1), t.after)
		refusal, refused := errors.AsType[*api.Error](err)
		switch {
		case err == nil:
			err = t.print(&sample)
			heard = time.Now()
		case refused && refusal.Status == http.StatusConflict:
			var over bool
			if over, err = t.await(ctx); over {
				return err
			}
			heard = time.Now()
		case refused && refusal.Status != http.StatusServiceUnavailable, ctx.Err() != nil:
		case !caller.Cluster:
			t.note("the run has ended")
			return nil
		case time.Since(heard) < tailPatience:
			t.hindered("cut off from the cluster, and trying again")
			err = nil
		}
		if err == nil && !t.sated() {
			err = sleep.For(ctx, tailPause)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *tail) sated() bool { return t.IsSet("lines") && t.printed >= t.Uint("lines") }

func (t *tail) print(sample *pipeline.Sample) error {
	var dropped []string
	for _, field := range sample.Fields {
		if field.Dropped {
			dropped = append(dropped, field.Name)
		}
	}
	if len(dropped) > 0 {
		t.sayOnce("these fields are left out, as no later step uses them: " + strings.Join(dropped, ", "))
	}
	if sample.TooLarge > 0 {
		t.sayOnce("records of over 64 KiB are left out")
	}
	if sample.Passed > int64(len(sample.Records))+sample.TooLarge {
		t.sayOnce("this is a sample: more records pass than are shown")
	}
	if t.after = sample.Next; sample.Passed > 0 {
		t.flowed, t.hindrance = time.Now(), ""
	} else if time.Since(t.flowed) > tailSilence {
		t.hindered(fmt.Sprintf("no record has passed step %s for %v; still looking", t.argument(1), tailSilence))
	}
	for _, record := range sample.Records {
		if t.sated() {
			break
		}
		if _, err := fmt.Fprintln(t.App.Writer, display.InertJSON(record)); err != nil {
			return err
		}
		t.printed++
	}
	return nil
}

// await says why the pipeline cannot be sampled, and reports whether that will last.
func (t *tail) await(ctx context.Context) (over bool, err error) {
	status, _ := t.client.Status(ctx, t.argument(0)) // A failure to ask shows again with the next sample.
	switch status.State {
	case raftstore.Failed:
		return true, failureOf(&status.Summary)
	case raftstore.Finished:
		t.sayOnce(status.Name + " has finished, so no more records will pass: read them in its output")
		return true, nil
	case raftstore.Stopped:
		t.sayOnce(fmt.Sprintf("%s is stopped: 'tsalps start %[1]s' starts it", status.Name))
		return true, nil
	case raftstore.Pending, raftstore.Recovering:
		t.hindered(fmt.Sprintf("%s is %s; waiting for it to run", status.Name, status.State))
	}
	return false, nil
}

// hindered tells why nothing is being printed, unless it has just done so.
func (t *tail) hindered(why string) {
	if why != t.hindrance {
		t.hindrance = why
		t.note(why)
	}
}

func (t *tail) sayOnce(notice string) {
	if !t.said[notice] {
		t.said[notice] = true
		t.note(notice)
	}
}
