package command

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// Build describes this binary. Go stamps it with the module's tag, or else with the commit's date and hash.
type Build struct {
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

// ThisBuild describes the running binary.
func ThisBuild() Build {
	b := Build{Version: "(devel)", Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		b.Version = info.Main.Version
	}
	return b
}

func (b Build) String() string { return fmt.Sprintf("%s, %s, %s", b.Version, b.Go, b.Platform) }
