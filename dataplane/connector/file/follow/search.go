package follow

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/connector/file/compression"
)

// search pairs the files of a follower's position with those that are there now.
// A clue only proposes a pair: the text before the bookmark decides.
type search struct {
	follower *follower
	missing  []followed
	taken    map[file.Identity]bool
	failure  error
}

// clue gives the keys under which a saved file and a present one are taken to be alike.
type clue func() (saved func(followed) any, present func(file.Input) []any)

func sameIdentity() (func(followed) any, func(file.Input) []any) {
	// An archive that rotation makes can get the number of a plain file that it has just removed.
	return func(place followed) any { return [2]any{place.Identity, compression.Of(place.Path)} },
		func(in file.Input) []any { return []any{[2]any{file.IdentityOf(in.Info), compression.Of(in.Path)}} }
}

func sameName() (func(followed) any, func(file.Input) []any) {
	return func(place followed) any { return place.Path }, func(in file.Input) []any { return []any{in.Path} }
}

// sameStart serves on another machine, and for a file that was copied or compressed.
func (s *search) sameStart() (func(followed) any, func(file.Input) []any) {
	return func(place followed) any { return place.At.Start() }, s.startsOf
}

// startsOf returns each start by which a bookmark may know a file, the longest first.
func (s *search) startsOf(in file.Input) []any {
	t, _ := openTail(in, s.follower.source) // A file that cannot be read is like no other.
	if t == nil {
		return nil
	}
	defer t.file.Close() //nolint:errcheck // It is only read.
	var starts []any
	for _, start := range t.lines.Starts() {
		starts = append(starts, start)
	}
	return starts
}

// find tries the surest clue first. A file of which nothing was read
// would pass for any, so it is known only by its identity, and chooses last.
func (s *search) find(inputs []file.Input) {
	unread := slices.DeleteFunc(slices.Clone(s.missing), func(place followed) bool { return place.At.Bytes > 0 })
	s.missing = slices.DeleteFunc(s.missing, func(place followed) bool { return place.At.Bytes == 0 })
	for _, like := range []clue{sameIdentity, sameName, s.sameStart} {
		s.pair(inputs, like)
	}
	begun := s.missing
	s.missing = unread
	s.pair(inputs, sameIdentity)
	s.missing = append(s.missing, begun...)
}

func (s *search) pair(inputs []file.Input, like clue) {
	savedKey, presentKeys := like()
	wanted := map[any][]followed{}
	for _, place := range s.missing {
		wanted[savedKey(place)] = append(wanted[savedKey(place)], place)
	}
	found := map[int]bool{}
	for _, in := range inputs {
		if len(found) == len(s.missing) || s.taken[file.IdentityOf(in.Info)] {
			continue
		}
		var candidates []followed
		for _, key := range presentKeys(in) {
			candidates = append(candidates, wanted[key]...)
		}
		adopted := func(place followed) bool { return !found[place.Partition] && s.adopt(in, place) }
		if i := slices.IndexFunc(candidates, adopted); i >= 0 {
			found[candidates[i].Partition] = true
		}
	}
	s.missing = slices.DeleteFunc(s.missing, func(place followed) bool { return found[place.Partition] })
}

// adopt follows in from the bookmark of place, if it has the text that the bookmark was set in.
func (s *search) adopt(in file.Input, place followed) bool {
	t, err := openTail(in, s.follower.source)
	if t == nil {
		// Taking a file that has just moved for a new one would repeat its lines.
		moved := errors.New("it moved while the checkpoint's files were looked for; try again")
		s.failure = file.Cannot("read", in.Path, cmp.Or(err, moved))
		return false
	}
	if err := t.goOnFrom(place.At); err != nil {
		if _, fromSystem := errors.AsType[*fs.PathError](err); fromSystem {
			s.failure = file.Cannot("read", in.Path, err)
		}
		_ = t.file.Close() // It was only read.
		return false
	}
	t.partition, t.size, s.taken[t.identity] = place.Partition, in.Info.Size(), true
	s.follower.tails = append(s.follower.tails, t)
	if t.size > t.offset { // It may have been idle, and windows must wait for what it has gained.
		s.follower.news = append(s.follower.news, place.news(connector.Found))
	}
	return true
}

// rotated returns the files that rotation may have made of these: those
// in the same directory whose names start alike, as app.log.1 and app-0301.log.gz do for app.log.
func (f *follower) rotated(files []followed) []file.Input {
	directories, stems := map[string]bool{}, map[string]bool{}
	for _, place := range files {
		path := filepath.Clean(place.Path)
		stem, _, _ := strings.Cut(filepath.Base(path), ".")
		directories[filepath.Dir(path)], stems[filepath.Join(filepath.Dir(path), stem)] = true, true
	}
	var inputs []file.Input
	for directory := range directories {
		siblings, _ := f.match(directory) // One that cannot be listed has nothing to offer.
		inputs = append(inputs, slices.DeleteFunc(siblings, func(in file.Input) bool {
			for end := range len(in.Path) {
				if stems[in.Path[:end+1]] {
					return false
				}
			}
			return true
		})...)
	}
	return inputs
}
