package flink

import (
	"slices"
	"time"

	"github.com/tsalps/tsalps/controller/flink/rest"
	"github.com/tsalps/tsalps/pipeline"
)

// ObservationOf says what a job did, under the plan that Describe gives. A source that does not tell its backlog is Unknown.
func ObservationOf(job rest.Job, work rest.Work) pipeline.Observation {
	return observationOf(job, verticesOf(job, nil), work)
}

func observationOf(job rest.Job, vertices []pipeline.Vertex, work rest.Work) pipeline.Observation {
	observation := pipeline.Observation{At: work.At, Interval: work.Interval, Epoch: 1, Settled: 1}
	for i, described := range vertices {
		vertex, done := job.Vertices[i], work.Vertices[i]
		stage := pipeline.StageObservation{Name: described.Name, SlotGroup: described.SlotGroup}
		for _, subtask := range done.Subtasks {
			stage.Tasks = append(stage.Tasks, pipeline.TaskObservation{
				Records: subtask.RecordsIn, Busy: subtask.Busy, Blocked: subtask.Blocked,
			})
		}
		if vertex.Keyed() {
			stage.KeyGroups = described.Most
		}
		switch backlog := done.Backlog; {
		case len(vertex.Inputs) > 0:
			stage.Received, stage.ReceivedBytes = received(job, work, i)
		case backlog != nil:
			buffered := int64(float64(done.Taken) * (1 - passed(job, work, i)))
			stage.Source = &pipeline.SourceObservation{
				Arrived: backlog.Arrived, Backlog: backlog.Pending + buffered, Partitions: backlog.Partitions,
			}
		default:
			stage.Source = &pipeline.SourceObservation{Unknown: vertex.State != rest.Finished}
		}
		observation.Stages = append(observation.Stages, stage)
	}
	return observation
}

// observation adds what only a job that has been followed can tell.
func (j *Job) observation(work rest.Work) pipeline.Observation {
	observation := observationOf(j.seen, j.vertices, work)
	for i, vertex := range j.seen.Vertices {
		if observation.Stages[i].MostTasks = j.mostTasks(vertex); len(vertex.Inputs) == 0 {
			j.read += work.Vertices[i].Total().RecordsIn
		}
	}
	observation.Epoch, observation.Settled, observation.Records.Read = j.plan.Epoch, j.plan.Epoch, j.read
	observation.Restart = pipeline.Restart{Startup: j.cost.Startup + j.cooldown(), Pause: j.cost.Pause}
	j.told = work.At
	j.monitor.Testify(&observation)
	return observation
}

// gap accounts for time in a restart, in which nothing is done and no source tells its demand.
func (j *Job) gap() pipeline.Observation {
	none := rest.Work{At: time.Now(), Interval: time.Since(j.told)}
	for _, vertex := range j.seen.Vertices {
		none.Vertices = append(none.Vertices, rest.VertexWork{Subtasks: make([]rest.SubtaskWork, vertex.Parallelism)})
	}
	return j.observation(none)
}

// received works out what was sent along each edge into a vertex, which Flink does not count. A sender with one
// edge tells exactly, also of records that wait in buffers. What else the vertex took is shared among the others.
func received(job rest.Job, work rest.Work, vertex int) (records, bytes []int64) {
	senders := sendersTo(job.Vertices[vertex])
	records = make([]int64, len(senders))
	taken := work.Vertices[vertex].Total()
	left, shared, sent := taken.RecordsIn, int64(0), int64(0)
	for i, sender := range senders {
		if records[i] = work.Vertices[sender].Total().RecordsOut; sendsEachOnce(job, sender) {
			left -= records[i]
		} else {
			shared += records[i]
		}
	}
	for i, sender := range senders {
		if !sendsEachOnce(job, sender) {
			records[i] = portion(max(left, 0), records[i], shared)
		}
		sent += records[i]
	}
	for _, along := range records {
		bytes = append(bytes, portion(taken.BytesIn, along, sent))
	}
	return records, bytes
}

// passed returns the share of all that a vertex has sent which is not stuck on its way to the vertices after it.
// Flink's buffers can hold minutes of small records, and no source counts them as its backlog.
func passed(job rest.Job, work rest.Work, sender int) float64 {
	full := func(subtask rest.SubtaskWork) bool { return 10*subtask.Idle < work.Interval }
	for i, vertex := range job.Vertices {
		if len(vertex.Inputs) != 1 || vertex.Inputs[0].From != sender || !sendsEachOnce(job, sender) {
			continue
		}
		share, sent, next := passed(job, work, i), work.Vertices[sender].Sent, work.Vertices[i]
		if next.Taken < sent && slices.ContainsFunc(next.Subtasks, full) {
			share *= float64(next.Taken) / float64(sent)
		}
		return share
	}
	return 1
}

func sendsEachOnce(job rest.Job, sender int) bool {
	edges := 0
	for _, vertex := range job.Vertices {
		for _, input := range vertex.Inputs {
			if input.From == sender && input.ShipStrategy == "BROADCAST" {
				return false
			} else if input.From == sender {
				edges++
			}
		}
	}
	return edges == 1
}

func portion(amount, part, whole int64) int64 {
	if whole == 0 {
		return 0
	}
	return int64(float64(amount) * float64(part) / float64(whole))
}
