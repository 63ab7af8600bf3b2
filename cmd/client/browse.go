package client

import (
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// browse opens a link in the user's browser. Other users can read a command's
// arguments, so the browser is given a private file that leads on to the link.
func browse(link string) error {
	opener := "xdg-open"
	if runtime.GOOS == "darwin" {
		opener = "open"
	} else if os.Getenv("DISPLAY") == "" && os.Getenv("WAYLAND_DISPLAY") == "" {
		return nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	path := filepath.Join(cache, "tsalps", "dashboard.html")
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	page := fmt.Appendf(nil, `<!doctype html><meta http-equiv="refresh" content="0; url=%s">`, html.EscapeString(link))
	if err := os.WriteFile(path, page, 0o600); err != nil {
		return err
	}
	return exec.Command(opener, path).Start()
}
