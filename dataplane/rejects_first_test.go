package dataplane

import "testing"

func TestTheRejectThatIsShownIsTheEarliestInTheInput(t *testing.T) {
	var s sink
	for _, place := range []string{`"file":"b","line":1`, `"file":"a","line":90`, `"file":"a","line":7`, `"step":"sum"`} {
		s.keepFirst([]byte("{" + place + "}\n"))
	}
	if place := s.first.Load().Place(); place != "a:7" {
		t.Fatal(place)
	}
}
