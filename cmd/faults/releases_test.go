package faults

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/experiments/rig"
)

// An archive in releasesFolder is what one version left on disk when it was killed, two thirds through its input:
//
//	run/      the pipelines, each with its input, its output under out/, and the --data of its run under state/
//	cluster/  the same, with the data of a server that ran them, and a backup
//	whole/    the rows that this version wrote for all of the input
//
// An archive is never changed. TestKeepARelease adds one.
const (
	releasesFolder = "testdata/releases"
	backupFile     = "backup.tar.gz"
	// spooling is the pipeline that reads standard input, which a cluster does not.
	spooling = "spool"
	// third is a third of the input, in records.
	third = 40
)

// thirdOf returns a third of the input, counted from 0. The last ends with a record that only closes all windows.
func thirdOf(index int) string {
	const line, firstSecond = `{"n":%d,"key":"a key that is rather long, %d","at":%d}` + "\n", 1_600_000_000
	var lines strings.Builder
	for n := index * third; n < (index+1)*third; n++ {
		fmt.Fprintf(&lines, line, n, n%3, firstSecond+n)
	}
	if index == 2 {
		fmt.Fprintf(&lines, line, -1, 0, firstSecond+1000)
	}
	return lines.String()
}

func TestRunGoesOnFromWhatAReleaseStored(t *testing.T) {
	eachRelease(t, "run", func(c *cluster) {
		for _, name := range c.pipelines() {
			c.extend(name+".jsonl", thirdOf(2))
			run := c.portable("run", name+".yaml", "--data", "state/"+name)
			run.Stdin = strings.NewReader(thirdOf(2))
			c.check(c.Beside(run))
		}
		c.awaitWholeOutput()
	})
}

func TestAServerGoesOnFromWhatAReleaseStored(t *testing.T) {
	eachRelease(t, "cluster", func(c *cluster) {
		server := c.startServerWithTasks()
		c.finishRelease()
		// The log now has entries of two versions.
		c.run("freeze")
		server.Kill()
		c.check(server.Start())
		c.awaitMembers(1, 1)
		if members := c.run("cluster", "members", "-o", "json"); !strings.Contains(members, `"freeze"`) {
			c.t.Errorf("the freeze is lost: %s", members)
		}
	})
}

func TestABackupOfAReleaseIsRestored(t *testing.T) {
	eachRelease(t, "cluster", func(c *cluster) {
		c.check(os.RemoveAll(c.path("data")))
		c.startServerWithTasks()
		c.run("cluster", "restore", backupFile)
		c.eachApplied("start")
		c.finishRelease()
	})
}

// eachRelease runs a test in one folder of each archive.
func eachRelease(t *testing.T, folder string, test func(*cluster)) {
	t.Helper()
	t.Parallel()
	archives, err := filepath.Glob(releasesFolder + "/*.tar.gz")
	if len(archives) == 0 {
		t.Fatal("there is no archive", err)
	}
	for _, archive := range archives {
		t.Run(strings.TrimSuffix(filepath.Base(archive), ".tar.gz"), func(t *testing.T) {
			c := newCluster(t)
			if _, err := os.Stat(ownDirectory); err != nil {
				t.Skip("the archives are for Linux:", err)
			}
			c.tar("-xzf", archive)
			c.Dir = c.path(folder)
			test(c)
		})
	}
}

// ownDirectory names each process's working directory, so pipelines that come from it work wherever they are unpacked.
const ownDirectory = "/proc/self/cwd"

// portable prepares a command that does not learn the real name of its directory.
func (c *cluster) portable(args ...string) *exec.Cmd {
	command := c.Command(c.context(), args...)
	command.Env, command.Stderr = append(command.Env, "PWD="+ownDirectory), c.t.Output()
	return command
}

func (c *cluster) tar(mode, archive string, more ...string) {
	c.t.Helper()
	output, err := exec.CommandContext(c.context(), "tar", append([]string{mode, archive, "-C", c.Dir}, more...)...).CombinedOutput()
	if err != nil {
		c.t.Fatalf("tar: %v: %s", err, output)
	}
}

func (c *cluster) startServerWithTasks() *rig.Process {
	c.t.Helper()
	server, err := c.Server("s1")
	c.check(err)
	c.awaitMembers(1, 1)
	return server
}

// pipelines returns the names of the pipeline files.
func (c *cluster) pipelines() (names []string) {
	for _, path := range c.glob("*.yaml") {
		names = append(names, strings.TrimSuffix(filepath.Base(path), ".yaml"))
	}
	return names
}

// eachApplied gives a command to every pipeline of the files.
func (c *cluster) eachApplied(command string) {
	c.t.Helper()
	for _, file := range c.glob("*.yaml") {
		for line := range strings.Lines(c.read(file)) {
			if name, named := strings.CutPrefix(line, "name:"); named {
				c.run(command, strings.TrimSpace(name))
			}
		}
	}
}

func (c *cluster) extend(name, text string) {
	c.t.Helper()
	file, err := os.OpenFile(c.path(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	c.check(err)
	_, err = file.WriteString(text)
	c.check(errors.Join(err, file.Close()))
}

// finishRelease gives a cluster the rest of the input, and demands the rows, the counts and the decisions of a whole run.
func (c *cluster) finishRelease() {
	c.t.Helper()
	for _, name := range c.pipelines() {
		c.extend(name+".jsonl", thirdOf(2))
	}
	c.awaitWholeOutput()
	status := c.awaitState("totals", "running")
	if status.Records.Read != 3*third+1 || stageOf(status, "sums").Parallelism != pinnedTasks {
		c.t.Errorf("the count of records or the pin is lost: %+v", status)
	}
	if decisions := c.run("explain", "totals"); !strings.Contains(decisions, "rescale") {
		c.t.Errorf("the decisions are lost:\n%s", decisions)
	}
}

func (c *cluster) awaitWholeOutput() {
	c.t.Helper()
	want := c.published("../whole/out")
	maps.DeleteFunc(want, func(output string, _ []string) bool {
		return output == spooling && !slices.Contains(c.pipelines(), spooling)
	})
	c.await(func(context.Context) error {
		got := c.published("out")
		for output, rows := range want {
			if !slices.Equal(got[output], rows) {
				return fmt.Errorf("%s has:\n%s\nwant:\n%s", output, strings.Join(got[output], ""), strings.Join(rows, ""))
			}
		}
		return nil
	})
}

// published returns the sorted rows of each file in a directory, and of each directory of parts there.
func (c *cluster) published(dir string) map[string][]string {
	c.t.Helper()
	outputs, files := map[string][]string{}, os.DirFS(c.path(dir))
	for _, pattern := range []string{"[a-z]*.jsonl", "*/part-*"} {
		paths, err := fs.Glob(files, pattern)
		c.check(err)
		for _, path := range paths {
			output, _, _ := strings.Cut(path, "/")
			outputs[output] = slices.AppendSeq(outputs[output], strings.Lines(c.read(filepath.Join(dir, path))))
			slices.Sort(outputs[output])
		}
	}
	return outputs
}
