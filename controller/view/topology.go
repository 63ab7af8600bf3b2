package view

// Topology is the workers by zone and rack, each in order of name. A name is empty for the workers that were given none.
type Topology struct {
	Zones []Zone `json:"zones"`
}

// Zone is the racks of one zone.
type Zone struct {
	Name  string `json:"name"`
	Loss  Loss   `json:"loss" doc:"What it would cost to lose it"`
	Racks []Rack `json:"racks"`
}

// Rack is the workers of one rack.
type Rack struct {
	Name    string `json:"name"`
	Loss    Loss   `json:"loss" doc:"What it would cost to lose it"`
	Workers []Host `json:"workers"`
}

// Host is a worker with its tasks.
type Host struct {
	WorkerStatus
	Loss Loss      `json:"loss" doc:"What it would cost to lose it"`
	Runs []Holding `json:"runs" doc:"Its tasks, by pipeline"`
}

// Holding is the tasks that one pipeline has on a worker.
type Holding struct {
	Pipeline string   `json:"pipeline"`
	Tasks    []string `json:"tasks"`
	Lead     bool     `json:"lead" doc:"The worker also reads the pipeline's sources and writes its sinks"`
}

// What the other workers have room for after a loss.
const (
	// RoomForAll is for every task.
	RoomForAll = "all"
	// RoomForFewer is for every pipeline, some at a smaller size.
	RoomForFewer = "fewer"
	// RoomLacking means that some pipeline would have to wait for a worker.
	RoomLacking = "lacking"
)

// Loss is what would follow if all the workers of a zone or a rack, or one worker, were killed.
type Loss struct {
	Tasks      int      `json:"tasks"`
	Pipelines  []string `json:"pipelines" doc:"Those that would go back to their checkpoints"`
	Outage     float64  `json:"outage_seconds,omitempty" doc:"The longest pause in their output; absent if unknown or without end"`
	FreeSlots  int      `json:"free_slots" doc:"Those of the other workers"`
	Room       string   `json:"room" enum:"all,fewer,lacking"`
	NoMajority bool     `json:"no_majority,omitempty" doc:"Some workers are servers, without which no leader is elected"`
}
