// Package faults holds the tests that run a cluster of real processes and break it, or upgrade it from what a release stored.
// Those that break it carry the integration tag, but for a smoke test. README.md lists the known faults that tests guard against.
package faults
