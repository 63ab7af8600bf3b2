package view

import (
	"strings"

	"github.com/tsalps/tsalps/pipeline/label"
	"github.com/tsalps/tsalps/raftstore"
)

// Query asks for some of the pipelines. Its zero value asks for all.
type Query struct {
	// Selector goes by their labels.
	Selector string
	// Search is text that their names hold, in any case, and Prefix is what those start with.
	Search, Prefix string
	// After is the last name of the page before, and Limit the length of a page.
	After string
	Limit int
}

// Filter returns the test for the query's selector, search and prefix.
func (q Query) Filter() (func(name string, labels label.Set) bool, error) {
	selector, err := label.ParseSelector(q.Selector)
	if err != nil {
		return nil, Invalid("%w", err)
	}
	search := strings.ToLower(q.Search)
	return func(name string, labels label.Set) bool {
		return strings.HasPrefix(name, q.Prefix) && selector.Matches(labels) && strings.Contains(strings.ToLower(name), search)
	}, nil
}

// Overview is the sums over all pipelines, and a page of them. Its size does not grow with their number.
type Overview struct {
	Totals    Totals            `json:"totals"`
	Freeze    *raftstore.Freeze `json:"freeze,omitempty"`
	Groups    []Summary         `json:"groups" doc:"The first, by health and then size, whatever was searched for"`
	Matches   int               `json:"matches" doc:"How many pipelines the search found"`
	Pipelines []Summary         `json:"pipelines" doc:"The first of those: the sick, the heavy, and others by name"`
}

// Totals are of all pipelines, whatever was searched for.
type Totals struct {
	Pipelines   int            `json:"pipelines"`
	Running     int            `json:"running"`
	Starting    int            `json:"starting" doc:"The pending ones that nothing holds up"`
	Groups      int            `json:"groups"`
	Levels      map[string]int `json:"levels" doc:"How many pipelines are at each level of health"`
	Load        float64        `json:"load" doc:"The records per second that arrive at those that run"`
	Backlog     int64          `json:"backlog" doc:"The records that wait at their sources"`
	Tasks       int            `json:"tasks"`
	TaskSeconds float64        `json:"task_seconds" doc:"The sum over each pipeline's saving"`
	Saved       float64        `json:"saved_task_seconds" doc:"The sum over each pipeline's saving"`
}

// Add counts a pipeline that is in no group.
func (t *Totals) Add(s *Summary) {
	t.count(1, s.State, s.Health.Level)
	t.addWork(s)
}

func (t *Totals) count(pipelines int, state raftstore.Phase, level string) {
	if pipelines == 0 {
		return
	}
	t.Pipelines += pipelines
	t.Levels[level] += pipelines
	if state == raftstore.Running {
		t.Running += pipelines
	} else if state == raftstore.Pending && level == Idle {
		t.Starting += pipelines
	}
}

func (t *Totals) addWork(s *Summary) {
	t.Tasks += s.Tasks
	if s.Members != nil {
		t.Groups++
	}
	if s.State == raftstore.Running && len(s.Spark) > 0 {
		t.Load += float64(s.Spark[len(s.Spark)-1])
	}
	if s.Lag != nil {
		t.Backlog += s.Lag.Records
	}
	if s.Saving != nil {
		t.TaskSeconds += s.Saving.TaskSeconds
		t.Saved += s.Saving.Saved
	}
}
