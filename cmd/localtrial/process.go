package localtrial

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/tsalps/tsalps/pipeline"
)

// Command is the one argument with which the program is to call Serve.
const Command = "__trial"

const (
	niceness = 10
	// answersFile is the descriptor on which a process answers, since users' code may print.
	answersFile = 3
	// stderrBytes is how much of its standard error is kept.
	stderrBytes = 2 << 10
)

// setup is the first message to a process: all that it needs to stand by.
type setup struct {
	Definition pipeline.Definition
	Module     []byte
	Recording  *pipeline.Recording
	Plan       pipeline.Plan
	// Directory is shared by the processes of a copy.
	Directory string
	Memory    int64
}

// request is each later message. The first starts the job, and the others ask for an observation.
type request struct{}

type answer struct {
	Observation pipeline.Observation
	Failure     string
}

// process is one that runs Serve, as its parent sees it.
type process struct {
	messages *gob.Encoder
	answers  *gob.Decoder
	stderr   headWriter
	// kill returns once it is gone.
	kill func()
}

func spawn() (*process, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	answers, answering, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer answering.Close() //nolint:errcheck // The process has its own.
	p, command := &process{answers: gob.NewDecoder(answers)}, exec.Command(program, Command)
	command.ExtraFiles, command.Stderr = []*os.File{answering}, &p.stderr
	// In a group of its own, all its threads are niced by one call, and Ctrl-C reaches only its parent.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	messages, err := command.StdinPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot start a trial: %w", err), answers.Close())
	}
	yield(command.Process.Pid)
	p.messages, p.kill = gob.NewEncoder(messages), sync.OnceFunc(func() {
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) // It may have ended already.
		_, _ = command.Wait(), answers.Close()
	})
	return p, nil
}

// yield has a process give way to others for the processor and, on Linux, be the first to go if memory runs out.
// Either fails only where the system has no such means, or the process stands lower already.
func yield(pid int) {
	_ = syscall.Setpriority(syscall.PRIO_PGRP, pid, niceness)
	_ = os.WriteFile("/proc/"+strconv.Itoa(pid)+"/oom_score_adj", []byte("1000"), 0)
}

func (p *process) ask(ctx context.Context, message any) (pipeline.Observation, error) {
	defer context.AfterFunc(ctx, p.kill)()
	var said answer
	err := p.messages.Encode(message)
	if err == nil {
		err = p.answers.Decode(&said)
	}
	switch {
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case err != nil:
		p.kill()
		err = fmt.Errorf("the process of a trial has died: %s", cmp.Or(strings.TrimSpace(string(p.stderr)), "it was killed"))
	case said.Failure != "":
		err = errors.New(said.Failure)
	}
	return said.Observation, err
}

// headWriter keeps the start of what is written to it.
type headWriter []byte

func (w *headWriter) Write(text []byte) (int, error) {
	*w = append(*w, text[:min(len(text), stderrBytes-len(*w))]...)
	return len(text), nil
}
