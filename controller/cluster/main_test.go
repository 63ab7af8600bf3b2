package cluster

import (
	"flag"
	"testing"
)

// TestMain lets more tests run at once than there are cores, since they mostly wait for heartbeats and elections.
func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "4") // The flag exists, and the command line still has the last word.
	m.Run()
}
