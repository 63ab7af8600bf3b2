package dataplane_test

import "testing"

// inBulk marks a test that is about sizes, and that -short leaves out. Under the race detector it
// would show nothing new, and starve the tests beside it for longer than the engine's timeouts.
func inBulk(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("it works in bulk")
	}
}
