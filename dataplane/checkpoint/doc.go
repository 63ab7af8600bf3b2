// Package checkpoint is what a job keeps in its store, and how that is written, read back and checked.
//
// A checkpoint is a Manifest and the segments of state that it lists. Each is a blob with a checksum, under
// a name that only one attempt uses. The manifest's checksum is in its pointer, a pipeline.Checkpoint.
//
// The JSON of a manifest and the names of blobs are stored formats. When a checkpoint is taken is the engine's matter.
package checkpoint
