package campaign

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// bytesPerInversion is how much of a file has one byte inverted.
const bytesPerInversion = 8 << 10

// harm is a way in which a file goes bad.
type harm struct {
	name string
	do   func(content []byte, random *rand.Rand) []byte
}

func harms() []harm {
	return []harm{
		// An inverted character is no character, so an address cannot turn into that of another machine.
		{"with bytes inverted", func(content []byte, random *rand.Rand) []byte {
			for range (len(content) + bytesPerInversion - 1) / bytesPerInversion {
				content[random.IntN(len(content))] ^= 0xff
			}
			return content
		}},
		{"cut short", func(content []byte, random *rand.Rand) []byte { return content[:random.IntN(len(content)+1)] }},
		{"emptied", func([]byte, *rand.Rand) []byte { return nil }},
	}
}

// keptFiles has a pattern for each sort of file that a process reads back from its data directory.
func keptFiles() []string {
	return []string{
		"raft/raft.db", "raft/snapshots/*/state.bin", "raft/snapshots/*/meta.json", "checkpoints/blobs/*/[^.]*",
		"spool/*/*/*.v1", "member.json",
	}
}

// damageFiles kills a process, harms all its files of one sort, and starts it again.
func (b *blow) damageFiles() error {
	target := b.targets[0]
	target.Kill()
	var paths []string
	harm := pick(b.random, harms()...)
	for patterns := (deck[string]{cards: keptFiles()}); len(paths) == 0; {
		pattern := patterns.deal(b.random)
		found, err := fs.Glob(os.DirFS(target.Data()), pattern)
		if err != nil || len(found) == 0 && len(patterns.left) == 0 {
			return errors.Join(err, fmt.Errorf("%s has no file to damage", target.Name))
		}
		paths, b.told = found, fmt.Sprintf("%s of %s %s", pattern, target.Name, harm.name)
	}
	for _, path := range paths {
		path = filepath.Join(target.Data(), path)
		content, err := os.ReadFile(path)
		if err == nil {
			err = os.WriteFile(path, harm.do(content, b.random), 0o600)
		}
		if err != nil {
			return err
		}
	}
	return target.Start()
}
