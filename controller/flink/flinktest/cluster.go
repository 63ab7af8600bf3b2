package flinktest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/tsalps/tsalps/controller/flink/java"
	"github.com/tsalps/tsalps/controller/flink/rest"
	"github.com/tsalps/tsalps/pipeline"
)

const (
	jobManagerClass  = "org.apache.flink.runtime.entrypoint.StandaloneSessionClusterEntrypoint"
	taskManagerClass = "org.apache.flink.runtime.taskexecutor.TaskManagerRunner"
	heapMegabytes    = 1536

	// patience is how long anything may take to come up, and poll how often it is looked at.
	patience = 3 * time.Minute
	poll     = 100 * time.Millisecond
)

// Cluster is a real session cluster. Its methods are for one goroutine, but for Submit and SubmitLoad.
type Cluster struct {
	URL string
	// Client may change things.
	Client *rest.Client

	home, dir    string
	jobManager   *process
	taskManagers []*process
	jars         jars
	claims       []io.Closer
}

// Start returns a cluster whose slots are all there. It keeps its files and logs in dir, which must exist.
func Start(ctx context.Context, dir string, options Options) (c *Cluster, err error) {
	c, options = &Cluster{home: os.Getenv("FLINK_HOME"), jars: jars{built: map[string][]byte{}}}, options.withDefaults()
	if c.dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	if err := c.configure(options); err != nil {
		return nil, err
	}
	if c.Client, err = rest.New(pipeline.Flink{URL: c.URL}, rest.ReadWrite); err != nil {
		return nil, err
	}
	if c.jobManager, err = c.launch(jobManagerClass); err == nil {
		err = c.startTaskManagers(ctx, options.TaskManagers)
	}
	if err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

// Test is the part of testing.TB that the kit needs, so that experiments do not link the testing package.
type Test interface {
	Helper()
	Fatal(...any)
	Cleanup(func())
	TempDir() string
	Context() context.Context
}

// Run starts a cluster that lives as long as a test.
func Run(t Test, options Options) *Cluster {
	t.Helper()
	c, err := Start(t.Context(), t.TempDir(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Stop)
	return c
}

// Stop kills every process, and waits for that.
func (c *Cluster) Stop() {
	for _, taskManager := range c.taskManagers {
		taskManager.kill()
	}
	if c.jobManager != nil {
		c.jobManager.kill()
	}
	for _, claim := range c.claims {
		_ = claim.Close() // Nothing was sent.
	}
	c.Client.Close()
}

// startTaskManagers waits until the JobManager counts them all.
func (c *Cluster) startTaskManagers(ctx context.Context, n int) error {
	for range n {
		started, err := c.launch(taskManagerClass)
		if err != nil {
			return err
		}
		c.taskManagers = append(c.taskManagers, started)
	}
	return c.await(ctx, "the TaskManagers", func() (bool, error) {
		overview, err := c.Client.Overview(ctx)
		return err == nil && overview.TaskManagers == len(c.taskManagers) && overview.Slots > 0, nil
	})
}

// await polls until done says so or fails, or a process ends.
func (c *Cluster) await(ctx context.Context, what string, done func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		if ok, err := done(); ok || err != nil {
			return err
		}
		err := errors.Join(ctx.Err(), c.jobManager.failure())
		for _, taskManager := range c.taskManagers {
			err = errors.Join(err, taskManager.failure())
		}
		if err != nil {
			return fmt.Errorf("waiting for %s: %w", what, err)
		}
		time.Sleep(poll)
	}
}

// process is a JVM of the cluster.
type process struct {
	stop  context.CancelFunc
	ended chan struct{}
	log   string
}

func (c *Cluster) launch(class string) (*process, error) {
	log, err := os.CreateTemp(c.dir, filepath.Ext(class)[1:]+"-*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close() //nolint:errcheck // The process has its own descriptor.
	ctx, stop := context.WithCancel(context.Background())
	command, err := java.Command(ctx, c.home, nil,
		fmt.Sprintf("-Xmx%dm", heapMegabytes), "-XX:+UseParallelGC", "-Djava.net.preferIPv4Stack=true", "-Djava.io.tmpdir="+c.dir,
		"-Dlog4j.configurationFile="+filepath.Join(c.dir, "log4j2.properties"), class, "--configDir", c.dir)
	if err == nil {
		command.Stdout, command.Stderr = log, log
		err = command.Start()
	}
	if err != nil {
		stop()
		return nil, err
	}
	p := &process{stop, make(chan struct{}), log.Name()}
	go func() {
		defer close(p.ended)
		_ = command.Wait() // Its log says more.
	}()
	return p, nil
}

func (p *process) kill() {
	p.stop()
	<-p.ended
}

// failure is nil while the process runs.
func (p *process) failure() error {
	select {
	case <-p.ended:
		log, err := os.ReadFile(p.log)
		return errors.Join(fmt.Errorf("a process of Flink ended, and left in %s:\n%s", p.log, log), err)
	default:
		return nil
	}
}
