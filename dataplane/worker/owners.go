package worker

import (
	"cmp"
	"encoding/json"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
)

// What a worker keeps in its data directory.
const spoolFolder, ownersFile = "spool", "spool.json"

const ownersVersion = 1

// owners says whose the spools on a worker's disk are. Its next process may join another cluster,
// which must not delete input that was acknowledged for this one.
type owners struct {
	Version int `json:"version"`
	// Cluster has all spools but the Others, which are by pipeline. An empty id is one that is not known.
	Cluster string            `json:"cluster"`
	Others  map[string]string `json:"others,omitempty"`

	data string
	log  *slog.Logger
}

// ownersFor returns those of the spools in a data directory, once the worker has joined a cluster.
func ownersFor(cluster, data string, log *slog.Logger) *owners {
	var before owners
	text, err := os.ReadFile(filepath.Join(data, ownersFile))
	if err != nil || json.Unmarshal(text, &before) != nil || before.Version != ownersVersion {
		before = owners{} // Then no spool is known to be this cluster's, and all are kept.
	}
	o := &owners{Version: ownersVersion, Cluster: cluster, Others: map[string]string{}, data: data, log: log}
	pipelines, _ := os.ReadDir(filepath.Join(data, spoolFolder)) // What cannot be listed cannot be deleted.
	for _, pipeline := range pipelines {
		owner, other := before.Others[pipeline.Name()]
		if !other {
			owner = before.Cluster
		}
		if owner != cluster || owner == "" {
			o.Others[pipeline.Name()] = owner
		}
	}
	if before.Cluster != cluster {
		o.save()
	}
	return o
}

// adopt gives the cluster the spools of the pipelines that it has, as after an upgrade or a restore.
func (o *owners) adopt(has func(pipeline string) bool) {
	before := len(o.Others)
	if maps.DeleteFunc(o.Others, func(pipeline, _ string) bool { return has(pipeline) }); len(o.Others) < before {
		o.save()
	}
}

func (o *owners) foreign(pipeline string) bool {
	_, other := o.Others[pipeline]
	return other
}

// warn tells the user of the spools that nothing will read or delete.
func (o *owners) warn() {
	for pipeline, cluster := range o.Others {
		o.log.Warn("keeping input that is not this cluster's: join its own, restore its backup, or delete the directory",
			"directory", filepath.Join(o.data, spoolFolder, pipeline), "cluster", cmp.Or(cluster, "unknown"))
	}
}

// save needs no rename: a file that is cut short, as on a full disk, leaves every spool kept.
func (o *owners) save() {
	text, err := json.Marshal(o)
	if err == nil {
		err = os.WriteFile(filepath.Join(o.data, ownersFile), text, 0o600)
	}
	if err != nil {
		o.log.Warn("cannot note whose the spools are", "error", err)
	}
}
