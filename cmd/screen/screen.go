// Package screen handles the terminal: what it can show, pages of text and tables, a line of
// progress that keeps out of the way of other output, and a full screen with keys.
package screen

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/tsalps/tsalps/cmd/display"
)

// The size of a terminal that does not tell its own.
const usualWidth, usualHeight = 80, 24

// Medium returns what a stream can show now.
func Medium(stream io.Writer) display.Medium {
	file, ok := terminalOf(stream)
	if !ok {
		return display.Medium{}
	}
	width, height, err := term.GetSize(int(file.Fd()))
	if err != nil || width == 0 || height == 0 {
		width, height = usualWidth, usualHeight
	}
	return display.Medium{Width: width, Height: height, Colour: os.Getenv("NO_COLOR") == "" && CanDraw(stream)}
}

// CanDraw reports whether a stream is a terminal that obeys control sequences.
func CanDraw(stream io.Writer) bool { return IsTerminal(stream) && os.Getenv("TERM") != "dumb" }

// IsTerminal reports whether a reader or a writer is one.
func IsTerminal(stream any) bool {
	_, ok := terminalOf(stream)
	return ok
}

func terminalOf(stream any) (*os.File, bool) {
	file, ok := stream.(*os.File)
	return file, ok && term.IsTerminal(int(file.Fd()))
}

// inBackground reports whether a shell has given the terminal to another job.
func inBackground(terminal *os.File) bool {
	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && group != unix.Getpgrp()
}
