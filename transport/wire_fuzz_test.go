package transport

import (
	"bufio"
	"bytes"
	"testing"
	"testing/iotest"
)

// FuzzFramesInPieces holds that frames arrive as they were sent however the network cuts them, and that a part of one never does.
func FuzzFramesInPieces(f *testing.F) {
	f.Add(uint64(1), "test.echo", []byte("body"), uint(0))
	f.Add(uint64(0), "", []byte{}, uint(1))
	f.Add(uint64(1<<63), "an error", []byte("body"), uint(30))
	f.Fuzz(func(t *testing.T, id uint64, text string, body []byte, lost uint) {
		const frames = 3
		var stream bytes.Buffer
		out, text := bufio.NewWriter(&stream), text[:min(len(text), 1<<16-1)]
		for range frames {
			frame{id, text, body}.write(out)
		}
		if err := out.Flush(); err != nil {
			t.Fatal(err)
		}
		frameBytes := stream.Len() / frames
		stream.Truncate(stream.Len() - int(lost%uint(stream.Len())))
		whole, in := stream.Len()/frameBytes, iotest.OneByteReader(&stream)
		for range whole {
			if got, err := readFrame(in); err != nil || got.id != id || got.text != text || !bytes.Equal(got.body, body) {
				t.Fatalf("got %+v, %v", got, err)
			}
		}
		if got, err := readFrame(in); err == nil {
			t.Errorf("the rest was taken for %+v", got)
		}
	})
}
