package pipeline

import "time"

// LeastSilence is the shortest silence that a step can watch for.
const LeastSilence = 100 * time.Millisecond
