package raftstore

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"os"
	"slices"
	"strings"

	"go.etcd.io/bbolt"
)

// A page of Bolt has a header that starts with its id, and then a meta record, or a table of elements and their data.
const pageHeaderBytes, elementBytes, metaBytes = 16, 16, 56

// checkPages finds what reading does not: damage that hides the last entries, or that would show only at a later write.
func checkPages(path string) error {
	db, err := bbolt.Open(path, 0, &bbolt.Options{ReadOnly: true, PreLoadFreelist: true, Timeout: lockWait})
	if err != nil {
		return err
	}
	defer db.Close() //nolint:errcheck // It was only read.
	return db.View(func(tx *bbolt.Tx) (flaw error) {
		// Bolt's own check runs where no panic can be caught, and takes memory for each page that another claims to span.
		if err := checkLayout(tx); err != nil {
			return err
		}
		for found := range tx.Check() {
			flaw = cmp.Or(flaw, found)
		}
		return flaw
	})
}

func checkLayout(tx *bbolt.Tx) error {
	file, err := os.Open(tx.DB().Path())
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // It was only read.
	const metaPages = 2
	size, free := tx.DB().Info().PageSize, tx.DB().Stats().FreePageN
	var content []byte
	for id, pages := 0, int(tx.Size())/size; id < pages; id++ {
		page, err := tx.Page(id)
		if err != nil {
			return err
		} else if page.Type == "free" && id >= metaPages {
			free--
			continue
		}
		if id += page.OverflowCount; id >= pages {
			return fmt.Errorf("page %d reaches past the end", page.ID)
		}
		length := (1 + page.OverflowCount) * size
		content = slices.Grow(content[:0], length)[:length]
		if _, err := io.ReadFull(io.NewSectionReader(file, int64(page.ID*size), int64(length)), content); err != nil {
			return fmt.Errorf("page %d: %w", page.ID, err)
		}
		if binary.NativeEndian.Uint64(content) != uint64(page.ID) || !isLaidOut(page.Type, page.Count, content[pageHeaderBytes:]) {
			return fmt.Errorf("page %d is malformed", page.ID)
		}
	}
	if free != 0 {
		return errors.New("the list of free pages has some that cannot be")
	}
	return nil
}

// isLaidOut reports whether the body of a page is as Bolt writes one of its type.
func isLaidOut(kind string, count int, body []byte) bool {
	switch kind {
	case "meta":
		// Bolt would go back to the other one, and so forget a vote or an entry that it has vouched for.
		hash := fnv.New64a()
		_, _ = hash.Write(body[:metaBytes]) // A hash takes everything.
		return hash.Sum64() == binary.NativeEndian.Uint64(body[metaBytes:])
	case "leaf", "branch":
		return isPacked(kind == "leaf", count, body)
	}
	return !strings.HasPrefix(kind, "unknown")
}

// isPacked reports whether each element's data follows on from the last one's, and the first's from the table.
// So a count that is too small does not pass for a shorter log.
func isPacked(leaf bool, count int, body []byte) bool {
	end := count * elementBytes
	for at := 0; at < count*elementBytes && end <= len(body); at += elementBytes {
		field := func(i int) int { return int(binary.NativeEndian.Uint32(body[at+4*i:])) }
		distance, size := field(0), field(1)
		if leaf { // Its flags come first, and it has a value beside its key.
			distance, size = field(1), field(2)+field(3)
		}
		if at+distance != end {
			return false
		}
		end += size
	}
	return end <= len(body)
}
