package cmd

import (
	"os"

	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/pipeline"
)

// checkOwnFiles refuses an overlap that only this process can see: one with the
// pipeline file, or with a file that the shell has put behind a standard stream.
func checkOwnFiles(pipelineFile string, specs []*pipeline.Spec) error {
	reads, outputs := []*pipeline.Read{{URL: pipelineFile}}, []string(nil)
	for _, spec := range specs {
		for _, step := range spec.Steps {
			switch operation := step.Operation.(type) {
			case *pipeline.Read:
				if operation.URL == pipeline.StandardStream && isRegular(os.Stdin) {
					operation = &pipeline.Read{URL: "/dev/stdin"}
				}
				reads = append(reads, operation)
			case *pipeline.Write:
				if operation.URL == pipeline.StandardStream && isRegular(os.Stdout) {
					operation = &pipeline.Write{URL: "/dev/stdout"}
				}
				outputs = append(outputs, operation.URL)
			}
		}
	}
	return file.Overlap(reads, outputs)
}

func isRegular(stream *os.File) bool {
	info, err := stream.Stat()
	return err == nil && info.Mode().IsRegular()
}
