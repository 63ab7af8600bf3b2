package flink

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tsalps/tsalps/controller/flink/rest"
	"github.com/tsalps/tsalps/controller/flink/sql"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
)

// SpecOf returns a pipeline as the controller sees it under a record. It changes only with the record's Revision and Flink.Shape.
func SpecOf(written *pipeline.Spec, record *raftstore.Pipeline) *pipeline.Spec {
	spec := written.OnVertices(record.Flink.Vertices)
	spec.Advise = spec.Advise || record.Flink.Rival != ""
	return spec
}

// Describe returns a pipeline with a stage for each vertex of a job, and the plan that the job runs, as epoch 1.
func Describe(spec *pipeline.Spec, job rest.Job) (*pipeline.Spec, pipeline.Plan) {
	vertices := verticesOf(job, nil)
	return spec.OnVertices(vertices), firstPlan(vertices, job)
}

func firstPlan(vertices []pipeline.Vertex, job rest.Job) pipeline.Plan {
	return pipeline.Plan{Epoch: 1, Stages: stagesAt(vertices, job.Sizes())}
}

// steps is what is known of a job that was submitted from a pipeline's.
type steps struct {
	script   *sql.Script
	twoPhase bool
}

// label names each vertex after its first stage, and gives it that stage's choice of partitioning.
// Of two vertices that start in one stage, the first only reads.
func (s *steps) label(vertices []pipeline.Vertex, job rest.Job) {
	taken := map[string]bool{}
	for i, vertex := range slices.Backward(vertices) {
		if stages := s.script.StagesOf(job.Vertices[i].Name); stages != nil && taken[stages[0].Name] {
			vertex.Name = stages[0].Name + "-reader"
		} else if stages != nil {
			vertex.Name = stages[0].Name
			for _, stage := range stages {
				vertex.Stages = append(vertex.Stages, stage.Name)
			}
			if stages[0].Partitioning == pipeline.Auto && vertex.Partitioning == pipeline.Hash && !s.twoPhase {
				vertex.Partitioning = pipeline.Auto
			}
		}
		for taken[vertex.Name] {
			vertex.Name += "_"
		}
		vertices[i], taken[vertex.Name] = vertex, true
	}
}

// verticesOf describes a job's graph. own is nil for someone's job.
func verticesOf(job rest.Job, own *steps) []pipeline.Vertex {
	var titles, groups []string
	for _, vertex := range job.Vertices {
		if titles = append(titles, vertex.Name); !slices.Contains(groups, vertex.SlotSharingGroup) {
			groups = append(groups, vertex.SlotSharingGroup)
		}
	}
	vertices := make([]pipeline.Vertex, len(titles))
	for i, name := range nameVertices(titles) {
		vertex := job.Vertices[i]
		vertices[i] = pipeline.Vertex{
			ID: vertex.ID, Name: name, Most: max(vertex.MaxParallelism, vertex.Parallelism), Partitioning: pipeline.None,
			SlotGroup: strconv.Itoa(slices.Index(groups, vertex.SlotSharingGroup)), // Flink's ids of groups differ from job to job.
		}
		if vertex.Keyed() {
			vertices[i].Partitioning = pipeline.Hash
		}
	}
	if own != nil {
		own.label(vertices, job)
	}
	for i, vertex := range job.Vertices {
		for _, sender := range sendersTo(vertex) {
			vertices[i].From = append(vertices[i].From, vertices[sender].Name)
		}
	}
	return vertices
}

// sendersTo returns the positions of the vertices that feed one, each once.
func sendersTo(vertex rest.Vertex) (senders []int) {
	for _, input := range vertex.Inputs {
		if !slices.Contains(senders, input.From) {
			senders = append(senders, input.From)
		}
	}
	return senders
}

// checkBounded refuses bounds that would hold for nothing, since the vertex that they were meant for would have none.
func checkBounded(spec *pipeline.Spec, vertices []pipeline.Vertex) error {
	var names []string
	for _, vertex := range vertices {
		names = append(names, vertex.Name)
	}
	for _, name := range spec.Flink.Bounded() {
		if !slices.Contains(names, name) {
			return fmt.Errorf(`"vertices" names %q, which the job does not have; its vertices are %s`, name, strings.Join(names, ", "))
		}
	}
	return nil
}

// stagesAt returns the plan of a graph at these sizes.
func stagesAt(vertices []pipeline.Vertex, sizes []int) []pipeline.StagePlan {
	stages := make([]pipeline.StagePlan, len(vertices))
	for i, vertex := range vertices {
		stages[i] = pipeline.StagePlan{Name: vertex.Name, Parallelism: sizes[i], Partitioning: vertex.Partitioning}
		if vertex.Partitioning == pipeline.Auto {
			stages[i].Partitioning = pipeline.Hash
		}
	}
	return stages
}

func sizesOf(stages []pipeline.StagePlan) []int {
	sizes := make([]int, len(stages))
	for i, stage := range stages {
		sizes[i] = stage.Parallelism
	}
	return sizes
}

// listSizes spells the sizes of the vertices for a reason.
func listSizes(stages []pipeline.StagePlan) string {
	sizes := make([]string, len(stages))
	for i, stage := range stages {
		sizes[i] = fmt.Sprintf("%s %d", stage.Name, stage.Parallelism)
	}
	return strings.Join(sizes, ", ")
}
