package command

import (
	"strings"
	"syscall"
)

// Advised adds what to do next to a message that ends with the system's words. It goes by
// the text, so that it passes over messages that have gone on to give advice of their own.
func Advised(message string) string {
	for fault, advice := range map[syscall.Errno]string{
		syscall.ENOENT:       "check the path, and that its directory exists; a relative one starts where the command is run",
		syscall.ENOTDIR:      "check the path: a part of it is a file",
		syscall.EISDIR:       "name a file in it",
		syscall.EACCES:       "change the permissions, or choose a place that this user may use",
		syscall.EROFS:        "choose a place that can be written",
		syscall.ENOSPC:       "make room there or choose another place, and try again",
		syscall.EMFILE:       "raise the limit with 'ulimit -n'",
		syscall.EADDRINUSE:   "stop what has the port, or choose another",
		syscall.ECONNREFUSED: "check the address, and that the server there is running",
		syscall.EPIPE:        "have the program that reads it stay to the end, or write to a file",
	} {
		if strings.HasSuffix(message, ": "+fault.Error()) {
			return message + "; " + advice
		}
	}
	return message
}
