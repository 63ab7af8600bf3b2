//go:build integration

package partition

import "testing"

func TestTSAOnTheWordsOfTheBooks(t *testing.T) {
	stream, err := ReadWords(t.Context(), "../../../shared/data/text")
	if err != nil {
		t.Fatal(err)
	}
	meter := NewMeter(stream, 100_000)
	for _, tasks := range []int{10, 50, 100} {
		layout := Layout{Senders: 5, Tasks: tasks, Workers: 5}
		baseline, _ := meter.Run(DChoices, layout)
		if got, _ := meter.Run(TSA, layout); got.Imbalance > 1.05 || got.Whole.Excess > 0.15*baseline.Whole.Excess {
			t.Errorf("%+v against %+v", got, baseline)
		}
		if got, _ := meter.Run(LocalTSA, layout); got.Imbalance > 1.05 || got.Crossing > 0.7*baseline.Crossing {
			t.Errorf("%+v against %+v", got, baseline)
		}
	}
}
