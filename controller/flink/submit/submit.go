// Package submit starts compiled pipelines on Flink.
//
// A JVM with the jars of FLINK_HOME turns a script into Flink's graph of operators. It gets the script on its standard
// input and opens no connection. The graph then goes to the cluster through the same client as every other request.
package submit

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/tsalps/tsalps/controller/flink/java"
	"github.com/tsalps/tsalps/controller/flink/library"
	"github.com/tsalps/tsalps/controller/flink/rest"
	"github.com/tsalps/tsalps/controller/flink/sql"
)

// Job says how a planned script starts.
type Job struct {
	// ID is 32 hexadecimal digits. Flink takes each id once, so a second try cannot start a second job.
	ID string `json:"id"`
	// Savepoint is the savepoint or the checkpoint to go on from, if any.
	Savepoint string `json:"savepoint"`
	// AllowLostState starts the job even if the savepoint has state that no step takes. Without it the job then fails.
	AllowLostState bool `json:"allowLostState"`
	// Jars go with the job, beside the library.
	Jars [][]byte `json:"-"`
}

// NewID returns one for a job.
func NewID() string {
	var id [16]byte
	_, _ = rand.Read(id[:]) // It never fails.
	return hex.EncodeToString(id[:])
}

// Vertex is one of a planned job. Its ID depends only on the steps.
type Vertex struct{ ID, Name string }

// Planner is a running JVM. It plans one script after another, and is not safe for concurrent use.
type Planner struct {
	// Vertices are those of the script that was planned last.
	Vertices []Vertex

	requests *json.Encoder
	answers  *json.Decoder
	// log may be read once stop has returned.
	log  bytes.Buffer
	stop func()
}

// answer matches Planner.java.
type answer struct {
	Failure  string
	Vertices []Vertex
	Graph    []byte
}

// Start starts a planner from FLINK_HOME, which lasts until Close or the end of ctx.
func Start(ctx context.Context) (*Planner, error) {
	scratch, err := os.MkdirTemp("", "tsalps-flink-")
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	p := new(Planner)
	process, err := p.start(ctx, scratch)
	p.stop = sync.OnceFunc(func() {
		if cancel(); err == nil {
			_ = process.Wait() // It was killed, or its log says why it ended.
		}
		_ = os.RemoveAll(scratch) // What is left is in the system's temporary directory.
	})
	if err != nil {
		p.stop()
		return nil, err
	}
	return p, nil
}

func (p *Planner) start(ctx context.Context, scratch string) (*exec.Cmd, error) {
	jar, err := library.Install(scratch)
	if err != nil {
		return nil, err
	}
	home := os.Getenv("FLINK_HOME")
	configuration := os.Getenv("FLINK_CONF_DIR")
	if configuration == "" {
		configuration = filepath.Join(home, "conf")
	}
	// The JVM lives for seconds, in which its optimising compiler costs more than it saves.
	process, err := java.Command(ctx, home, []string{jar}, "-XX:TieredStopAtLevel=1", "-Xss16m",
		"-Xlog:disable", "-Djava.io.tmpdir="+scratch, "tsalps.Planner", configuration)
	if err != nil {
		return nil, err
	}
	process.Stderr = &p.log
	requests, inErr := process.StdinPipe()
	answers, outErr := process.StdoutPipe()
	p.requests, p.answers = json.NewEncoder(requests), json.NewDecoder(answers)
	return process, errors.Join(inErr, outErr, process.Start())
}

// Close ends the JVM.
func (p *Planner) Close() { p.stop() }

// Plan has Flink check and optimise a script, which takes some seconds and touches neither the cluster nor any data.
func (p *Planner) Plan(script *sql.Script) error {
	program, err := script.Reveal()
	if err != nil {
		return err
	}
	planned, err := p.ask(map[string]any{"program": program})
	if err != nil {
		return errors.New(program.Hide(err.Error()))
	}
	p.Vertices = planned.Vertices
	return nil
}

// Submit starts the script that was planned last, and returns once Flink has the job. It may be called again.
func (p *Planner) Submit(ctx context.Context, client *rest.Client, job Job) error {
	planned, err := p.ask(map[string]any{"job": job})
	if err != nil {
		return err
	}
	if err = client.Submit(ctx, planned.Graph, append([][]byte{library.Jar()}, job.Jars...)...); err != nil {
		// An earlier try got through, or this one did and its answer was lost.
		if _, unknown := client.Job(ctx, job.ID); unknown == nil {
			return nil
		}
	}
	return err
}

func (p *Planner) ask(request any) (a answer, err error) {
	if err = p.requests.Encode(request); err == nil {
		err = p.answers.Decode(&a)
	}
	if err != nil {
		p.stop()
		return a, fmt.Errorf("the client of Flink ended: %s", explain(lastWords(p.log.String(), err)))
	}
	if a.Failure != "" {
		return a, fmt.Errorf("the client of Flink cannot plan the job: %s", explain(a.Failure))
	}
	return a, nil
}

// lastWords returns the last line of a JVM's log that is not part of a stack trace.
func lastWords(log string, err error) string {
	words, noise := err.Error(), regexp.MustCompile(`^\s*($|at |\.\.\. |Picked up )`)
	for line := range strings.Lines(log) {
		if !noise.MatchString(line) {
			words = strings.TrimSpace(strings.TrimPrefix(line, "Caused by: "))
		}
	}
	return words
}

// explain adds to the cause of a Java failure what to do about it.
func explain(cause string) string {
	for _, known := range []struct{ sign, advice string }{
		{"UnsupportedClassVersionError", "install Java 17 or later, and put it on the PATH or in JAVA_HOME"},
		{"identifier 'kafka'", "put flink-sql-connector-kafka in lib/ of FLINK_HOME and of the cluster"},
		{"NoClassDefFoundError", "set FLINK_HOME to a whole Flink 2.2"},
		{"ClassNotFoundException", "set FLINK_HOME to a whole Flink 2.2"},
		{"NoSuchMethodError", "set FLINK_HOME to a whole Flink 2.2"},
		{"for key '", `correct it under "settings", or in Flink's config.yaml`},
	} {
		if strings.Contains(cause, known.sign) {
			return strings.TrimSuffix(cause, ".") + "; " + known.advice
		}
	}
	return cause
}

// Print copies the rows that a finished job has left for standard output, and removes their files.
func Print(script *sql.Script, out io.Writer) error {
	for _, path := range script.Printed {
		file, err := os.Open(path)
		if err != nil {
			return fmt.Errorf("the rows for standard output are missing; Flink must see this directory under the same path: %w", err)
		}
		_, err = io.Copy(out, file)
		if err = errors.Join(err, file.Close(), os.Remove(path)); err != nil {
			return err
		}
	}
	return nil
}
