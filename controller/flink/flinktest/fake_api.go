package flinktest

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tsalps/tsalps/controller/flink/rest"
)

type object = map[string]any

// route answers a request. The job is nil unless the path names one.
type route func(*fakeJob, *http.Request) any

func (f *Fake) routes() map[string]route {
	const job, vertex = "/jobs/{job}", "/jobs/{job}/vertices/{vertex}"
	fixed := func(answer any) route { return func(*fakeJob, *http.Request) any { return answer } }
	return map[string]route{
		"GET /overview":                    f.overview,
		"GET /taskmanagers":                f.taskManagers,
		"GET /jobmanager/config":           f.config,
		"GET /jobs/overview":               f.listJobs,
		"GET " + job:                       (*fakeJob).details,
		"PATCH " + job:                     func(j *fakeJob, _ *http.Request) any { j.state = rest.Canceled; return object{} },
		"POST " + job + "/stop":            (*fakeJob).stop,
		"GET " + job + "/savepoints/1":     (*fakeJob).savepoint,
		"GET " + job + "/config":           fixed(object{}),
		"GET " + job + "/exceptions":       (*fakeJob).exceptions,
		"GET " + job + "/checkpoints":      (*fakeJob).listCheckpoints,
		"POST " + job + "/checkpoints":     (*fakeJob).trigger,
		"GET " + job + "/checkpoints/next": (*fakeJob).triggerStatus,
		"GET " + job + "/checkpoints/details/{id}/subtasks/{of}": fixed(object{"summary": object{"checkpoint_duration": object{
			"sync": object{"max": 2, "avg": 1}, "async": object{"max": 4, "avg": 3},
		}}}),
		"GET " + job + "/checkpoints/config":    (*fakeJob).checkpointConfig,
		"GET " + job + "/resource-requirements": (*fakeJob).requirements,
		"PUT " + job + "/resource-requirements": (*fakeJob).require,
		"GET " + vertex:                         (*fakeJob).subtasks,
		"GET " + vertex + "/subtasks/metrics":   (*fakeJob).metricNames,
		"GET " + vertex + "/metrics":            (*fakeJob).metrics,
	}
}

func (f *Fake) overview(*fakeJob, *http.Request) any {
	return object{
		"flink-version": "2.2.0", "taskmanagers": f.options.TaskManagers,
		"slots-total": f.options.TaskManagers * f.options.Slots, "slots-available": f.freeSlots(),
	}
}

func (f *Fake) taskManagers(*fakeJob, *http.Request) any {
	var all []object
	for i := range f.options.TaskManagers {
		free := min(f.options.Slots, max(0, f.freeSlots()-(f.options.TaskManagers-1-i)*f.options.Slots)) // The first fill first.
		all = append(all, object{"id": fmt.Sprint("taskmanager-", i), "slotsNumber": f.options.Slots, "freeSlots": free})
	}
	return object{"taskmanagers": all}
}

func (f *Fake) config(*fakeJob, *http.Request) any {
	var entries []object
	for key, value := range f.settings {
		entries = append(entries, object{"key": key, "value": value})
	}
	return entries
}

func (f *Fake) listJobs(*fakeJob, *http.Request) any {
	jobs := []object{}
	for _, job := range slices.Backward(f.jobs) {
		jobs = append(jobs, job.summary())
	}
	return object{"jobs": jobs}
}

func (j *fakeJob) summary() object {
	return object{"jid": j.id, "name": j.load.Name, "state": j.status(), "start-time": j.created.UnixMilli()}
}

// vertexID is that of the source for 0, and of the keyed vertex for 1.
func vertexID(vertex int) string { return fmt.Sprintf("%032d", vertex) }

func (j *fakeJob) details(*http.Request) any {
	var vertices []object
	for i, name := range []string{"Source: events", "work -> discard: Writer"} {
		vertices = append(vertices, object{
			"id": vertexID(i), "name": name, "parallelism": j.sizes[i], "maxParallelism": j.load.MaxParallelism,
			"slotSharingGroupId": "default", "status": j.status(), "start-time": j.started.UnixMilli(),
		})
	}
	details := object{"now": j.now.UnixMilli(), "vertices": vertices, "plan": object{"type": "STREAMING", "nodes": []object{
		{"id": vertexID(1), "inputs": []object{{"id": vertexID(0), "ship_strategy": "HASH"}}}, {"id": vertexID(0)},
	}}}
	maps.Copy(details, j.summary())
	return details
}

func (j *fakeJob) stop(*http.Request) any {
	if !j.stuck {
		j.state = rest.Finished
	}
	return object{"request-id": "1"}
}

func (j *fakeJob) savepoint(*http.Request) any {
	if j.stuck {
		return object{"status": object{"id": "IN_PROGRESS"}}
	}
	return object{"status": object{"id": "COMPLETED"}, "operation": object{"location": "file:/savepoints/1"}}
}

func (j *fakeJob) trigger(*http.Request) any {
	j.triggered = true
	return object{"request-id": "next"}
}

func (j *fakeJob) triggerStatus(*http.Request) any {
	return object{"status": object{"id": map[bool]string{true: "IN_PROGRESS", false: "COMPLETED"}[j.triggered]}}
}

func (j *fakeJob) exceptions(*http.Request) any {
	var entries []object
	for _, failure := range slices.Backward(j.failures) {
		entries = append(entries, object{"stacktrace": "java.lang.Exception: " + failure.Cause, "timestamp": failure.At.UnixMilli()})
	}
	return object{"exceptionHistory": object{"entries": entries}}
}

func (j *fakeJob) checkpointConfig(*http.Request) any {
	if j.load.Checkpoint < 0 {
		return refusal{http.StatusNotFound, "Checkpointing is not enabled for this job."}
	}
	return object{"interval": j.load.Checkpoint.Milliseconds()}
}

func (j *fakeJob) listCheckpoints(*http.Request) any {
	var history []object
	latest := object{"restored": object{"id": j.restored}}
	for i, at := range j.checkpoints {
		history = append(history, object{
			"id": i + 1, "trigger_timestamp": at.UnixMilli() - 1, "latest_ack_timestamp": at.UnixMilli(), "end_to_end_duration": 1,
			"state_size": 4096, "external_path": fmt.Sprintf("file:/checkpoints/%s/chk-%d", j.id, i+1),
		})
		latest["completed"] = history[i]
	}
	return object{"counts": object{"completed": len(history)}, "latest": latest, "history": history}
}

func (j *fakeJob) requirements(*http.Request) any {
	return object{vertexID(0): object{"parallelism": j.required[0]}, vertexID(1): object{"parallelism": j.required[1]}}
}

func (j *fakeJob) require(r *http.Request) any {
	var body map[string]struct{ Parallelism rest.Bounds }
	err := json.NewDecoder(r.Body).Decode(&body)
	asked := [2]rest.Bounds{body[vertexID(0)].Parallelism, body[vertexID(1)].Parallelism}
	for _, bounds := range asked {
		if err != nil || bounds.Lower < 1 || bounds.Upper < bounds.Lower || bounds.Upper > j.load.MaxParallelism {
			return refusal{http.StatusBadRequest, "The requirements omit a vertex, or its bounds are not valid."}
		}
	}
	j.required = asked
	return object{}
}

func (j *fakeJob) subtasks(r *http.Request) any {
	vertex, _ := strconv.Atoi(r.PathValue("vertex"))
	var subtasks []object
	for i := range j.sizes[vertex] {
		published, done := j.published.subtasks[vertex] != nil, fakeSubtask{}
		if published {
			done = j.published.subtasks[vertex][i]
		}
		read, written := int(done.records)*vertex, int(done.records)*(1-vertex)
		var busy any = 1000 * done.busy
		if vertex == 0 && j.load.Legacy {
			busy, done.idle = "NaN", 0
		}
		subtasks = append(subtasks, object{
			"status": j.status(), "attempt": j.attempt, "start-time": j.started.UnixMilli(),
			"taskmanager-id":  "taskmanager-0",
			"status-duration": object{"RUNNING": j.now.Sub(j.started).Milliseconds()},
			"metrics": object{
				"read-records": read, "read-bytes": 200 * read, "write-records": written,
				"read-records-complete": published, "write-records-complete": published,
				"accumulated-busy-time": busy, "accumulated-idle-time": 1000 * done.idle,
				"accumulated-backpressured-time": 1000 * done.blocked,
			},
		})
	}
	return object{"subtasks": subtasks}
}

// sourceMetrics returns the published metrics of the source operator, each as SUBTASK.NAME.
func (j *fakeJob) sourceMetrics() map[string]float64 {
	metrics := map[string]float64{}
	for i, done := range j.published.subtasks[0] {
		operator := fmt.Sprint(i, ".Source__events.")
		metrics[operator+"numRecordsIn"], metrics[operator+"numRecordsOut"] = 0, done.records
		if !j.load.HideBacklog && !j.load.Legacy {
			metrics[operator+"pendingRecords"] = j.published.backlog * j.share(0, i)
		}
		for partition := i; partition < j.load.Partitions; partition += j.sizes[0] {
			metrics[fmt.Sprint(operator, "split.", partition, ".watermark.currentWatermark")] = 0
		}
	}
	return metrics
}

func (j *fakeJob) metricNames(*http.Request) any {
	names, seen := []object{}, map[string]bool{}
	for metric := range j.sourceMetrics() {
		if _, name, _ := strings.Cut(metric, "."); !seen[name] {
			names, seen[name] = append(names, object{"id": name}), true
		}
	}
	return names
}

func (j *fakeJob) metrics(r *http.Request) any {
	const maxRequestLine = 4096
	if len(r.RequestURI) > maxRequestLine {
		return refusal{http.StatusNotFound, "Not found: /bad-request"}
	}
	answer, metrics := []object{}, j.sourceMetrics()
	for name := range strings.SplitSeq(r.FormValue("get"), ",") {
		if value, known := metrics[name]; known {
			answer = append(answer, object{"id": name, "value": strconv.Itoa(int(value))})
		}
	}
	return answer
}
