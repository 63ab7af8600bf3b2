package flink

import (
	"slices"
	"testing"
)

func TestVerticesGetNamesThatCanBeTyped(t *testing.T) {
	got := nameVertices([]string{
		"Source: Kafka Orders -> Filter -> Map", "GroupAggregate[4] -> Calc[5]", "GroupAggregate[9]", "groupaggregate-2",
		"Window(TumblingEventTimeWindows(60000), Trigger)", "Sink: Writer", "\x1b[2J", "",
	})
	want := []string{
		"kafka-orders", "groupaggregate", "groupaggregate-2", "groupaggregate-2-2", "window", "writer", "vertex", "vertex-2",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
