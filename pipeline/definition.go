package pipeline

// Definition is one pipeline of a file as it is sent and stored: all that it takes to get the same Spec anywhere.
type Definition struct {
	Name string `json:"name"`
	// File names the file in errors, and Text is the pipeline's part of it.
	File string `json:"file"`
	Text string `json:"text"`
	// Variables holds the environment variables that Text uses.
	Variables map[string]string `json:"variables,omitempty"`
	// Directory is where its relative paths start.
	Directory string `json:"directory"`
}
