//go:build !linux

package follow

import "os"

func openEvents() *os.File                          { return nil }
func addWatch(*os.File, string, bool) (int32, bool) { return 0, false }
func removeWatch(*os.File, int32)                   {}
func readEvents(*os.File, func(watched))            {}
