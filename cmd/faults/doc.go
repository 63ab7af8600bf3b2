// Package faults holds the tests that run a cluster of real processes and break it.
// All but a smoke test carry the integration tag.
package faults
