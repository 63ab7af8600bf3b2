package view

import (
	"time"

	"github.com/tsalps/tsalps/forecast"
)

// Timeline is how a pipeline has fared, and the load that is expected. Its decisions are in its Explanation.
type Timeline struct {
	Now    time.Time     `json:"now" doc:"By the clock that the other times are of"`
	Goal   float64       `json:"goal_seconds" doc:"The goal for latency"`
	Points []Point       `json:"points" doc:"The oldest and longest first, with gaps where nothing was observed"`
	Ahead  []Expectation `json:"ahead" doc:"The forecast, nearest first: half a minute, and after a while an hour"`
}

// Point sums up the Seconds before At. Latency, Backlog and Lag are the highest in them, and the rest are means.
type Point struct {
	At       time.Time `json:"at"`
	Seconds  float32   `json:"seconds" doc:"The time that it covers"`
	Load     float32   `json:"load" doc:"The records per second that arrived or, where unknown, were read"`
	Rate     float32   `json:"rate" doc:"The records per second that were read"`
	Forecast Band      `json:"forecast,omitzero" doc:"The load that was expected just before, if any"`
	Tasks    float32   `json:"tasks"`
	Latency  float32   `json:"latency_seconds,omitempty" doc:"The 99th percentile of a second; absent if no record was timed"`
	Backlog  float32   `json:"backlog" doc:"The records that waited at the sources"`
	Lag      float32   `json:"lag_seconds,omitempty" doc:"The backlog in time"`
	Rejected float32   `json:"rejected,omitempty" doc:"Records per second"`
}

// Band is a forecast load with its 90% interval.
type Band struct {
	Value float32 `json:"value"`
	Low   float32 `json:"low"`
	High  float32 `json:"high"`
}

// BandOf returns an estimate as precisely as a chart needs it.
func BandOf(e forecast.Estimate) Band { return Band{float32(e.Value), float32(e.Low), float32(e.High)} }

// Expectation is the load that is forecast for a time.
type Expectation struct {
	At time.Time `json:"at"`
	Band
}

func (p Point) stuck() bool { return p.Backlog > 0 && p.Rate == 0 }
