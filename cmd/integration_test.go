//go:build integration

package cmd

import "testing"

// TestScriptsOnRealData needs the books and comments in ../shared/data, beside the project.
func TestScriptsOnRealData(t *testing.T) { runScripts(t, "testdata/integration") }
