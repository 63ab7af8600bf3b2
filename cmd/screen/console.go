package screen

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/tsalps/tsalps/cmd/display"
)

// Console is a stream of messages with lines of progress under them, which
// it takes away before anything else is written. It is safe for concurrent use.
type Console struct {
	out io.Writer

	lock sync.Mutex
	// drawn is how many lines of progress are up. The cursor is at the start of the last, where an echoed ^C does no harm.
	drawn int
	// midLine says that other output has left its line unfinished.
	midLine bool
}

// NewConsole returns a console that writes to out.
func NewConsole(out io.Writer) *Console { return &Console{out: out} }

// Write takes whole lines of messages, and makes them inert.
func (c *Console) Write(lines []byte) (int, error) { return neighbour{c, c.out}.Write(lines) }

// Beside returns a writer for another stream. If that is a terminal, it is treated like the console's own.
func (c *Console) Beside(stream io.Writer) io.Writer {
	if !IsTerminal(stream) {
		return stream
	}
	return neighbour{c, stream}
}

type neighbour struct {
	console *Console
	stream  io.Writer
}

func (n neighbour) Write(text []byte) (int, error) {
	c := n.console
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.draw(nil); len(text) > 0 {
		c.midLine = text[len(text)-1] != '\n'
	}
	if _, err := io.WriteString(n.stream, display.InertLines(string(text))); err != nil {
		return 0, err
	}
	return len(text), nil
}

// Show replaces the progress with a line for each text that there is room for. It does so on a terminal only.
func (c *Console) Show(texts ...string) {
	terminal, ok := terminalOf(c.out)
	if !ok || !CanDraw(c.out) || inBackground(terminal) {
		return
	}
	// A line that fills the last column makes some terminals start the next.
	medium := Medium(c.out)
	medium.Width = max(medium.Width-1, 1)
	var lines []string
	for _, text := range texts[:min(len(texts), (medium.Height+1)/2)] {
		lines = append(lines, medium.Line(display.Cell{Text: text}))
	}
	c.lock.Lock()
	defer c.lock.Unlock()
	if !c.midLine {
		c.draw(lines)
	}
}

// While does some work, and shows what that is and for how long once it has lasted a second.
func (c *Console) While(doing string, work func()) {
	began, done := time.Now(), make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	defer c.Show()
	for seconds := time.Tick(time.Second); ; {
		select {
		case <-done:
			return
		case <-seconds:
			c.Show(fmt.Sprintf("%s, %v", doing, time.Since(began).Round(time.Second)))
		}
	}
}

// draw writes over the old lines in one go, so nothing flickers.
func (c *Console) draw(lines []string) {
	if c.drawn > 0 || len(lines) > 0 {
		fmt.Fprint(c.out, "\r"+strings.Repeat(lineUp, max(c.drawn-1, 0))+strings.Join(lines, eraseRight+"\n")+eraseBelow+"\r")
	}
	c.drawn = len(lines)
}
