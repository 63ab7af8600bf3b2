//go:build integration

package ends

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"strings"
	"testing"

	"github.com/colinmarc/hdfs/v2"
)

// hadoop is a NameNode and a DataNode, run by the java on the PATH from the class path in HDFS_CLASSPATH.
type hadoop struct {
	desk
	address string
	client  *hdfs.Client
}

func (d desk) freeAddress() string {
	d.Helper()
	address, err := d.FreeAddress()
	d.must(err)
	return address
}

func newHadoop(t *testing.T) *hadoop {
	t.Helper()
	if os.Getenv("HDFS_CLASSPATH") == "" {
		t.Fatal("set HDFS_CLASSPATH to the jars of Hadoop's servers, as .ci/run does")
	}
	h := &hadoop{desk: newDesk(t)}
	h.address = h.freeAddress()
	var properties strings.Builder
	// Small blocks and pages make small tests cross them.
	for setting := range strings.FieldsSeq(`fs.defaultFS=hdfs://` + h.address + ` hadoop.tmp.dir=` + h.path("data") + `
		dfs.replication=1 dfs.blocksize=1048576 dfs.ls.limit=10 dfs.heartbeat.interval=1 dfs.webhdfs.enabled=false
		dfs.namenode.safemode.extension=0 dfs.namenode.http-address=127.0.0.1:0 dfs.datanode.hostname=127.0.0.1
		dfs.datanode.address=127.0.0.1:0 dfs.datanode.ipc.address=127.0.0.1:0 dfs.datanode.http.address=127.0.0.1:0`) {
		name, value, _ := strings.Cut(setting, "=")
		fmt.Fprintf(&properties, "<property><name>%s</name><value>%s</value></property>", name, value)
	}
	for _, name := range []string{"core-site.xml", "hdfs-site.xml"} {
		h.save(name, "<configuration>"+properties.String()+"</configuration>")
	}
	for _, page := range []string{"hdfs", "datanode", "static"} {
		h.must(os.MkdirAll(h.path("webapps/"+page), 0o700))
	}
	return h
}

func (h *hadoop) start() {
	h.must(h.java("namenode.NameNode", "-format", "-force").Wait())
	h.java("namenode.NameNode")
	h.java("datanode.DataNode")
	self, err := user.Current()
	h.must(err)
	h.await("the NameNode", func() bool {
		h.client, err = hdfs.NewClient(hdfs.ClientOptions{Addresses: []string{h.address}, User: self.Username})
		return err == nil
	})
	h.Cleanup(func() { _ = h.client.Close() })
	h.await("a DataNode", func() bool {
		usage, err := h.client.StatFs()
		return err == nil && usage.Capacity > 0
	})
}

func (h *hadoop) java(class string, args ...string) *exec.Cmd {
	h.Helper()
	process := exec.Command("java", append([]string{
		"-Xmx256m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", h.Dir + ":" + os.Getenv("HDFS_CLASSPATH"),
		"org.apache.hadoop.hdfs.server." + class,
	}, args...)...)
	log, err := os.OpenFile(h.path("stderr"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	h.must(err)
	process.Stderr = log
	h.must(process.Start())
	h.must(log.Close())
	h.Cleanup(func() { _, _ = process.Process.Kill(), process.Wait() })
	return process
}
