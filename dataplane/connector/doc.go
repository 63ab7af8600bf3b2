// Package connector defines how bytes enter and leave the dataplane. A
// connector knows where records are kept and nothing of what they mean: decoding
// and encoding belong to the tasks, so that they run in parallel.
package connector
