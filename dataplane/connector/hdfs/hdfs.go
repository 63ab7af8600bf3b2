// Package hdfs is the store.Store of a Hadoop file system, which it reaches by the NameNode's and DataNodes' own protocols.
package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/store"
	"github.com/tsalps/tsalps/pipeline/sleep"
)

const (
	directoryMode = 0o755
	// writeBytes is small because the library copies all that one write gives it.
	writeBytes = 256 << 10
)

// A file that the DataNodes have not yet reported whole is closed again after a pause that doubles up to the longest.
const shortestPause, longestPause = 2 * time.Millisecond, 10 * time.Second

func entryOf(name string, info fs.FileInfo) store.Entry {
	version := fmt.Sprint(identityOf(info), info.Size(), " ", info.ModTime().UnixMilli())
	return store.Entry{Path: name, Size: info.Size(), Version: version}
}

// identityOf starts a file's version. It stays the same when the file is appended to.
func identityOf(info fs.FileInfo) string {
	return fmt.Sprint(info.Sys().(*hdfs.FileStatus).GetFileId(), " ")
}

func (c *cluster) Stat(ctx context.Context, name string) (entry store.Entry, err error) {
	err = c.use(ctx, func(client *hdfs.Client) error {
		info, err := client.Stat(name)
		if err == nil && info.IsDir() {
			return fs.ErrNotExist
		} else if err == nil {
			entry = entryOf(name, info)
		}
		return err
	})
	return entry, err
}

func (c *cluster) List(ctx context.Context, prefix string, wanted func(string) bool) ([]store.Entry, error) {
	var found []store.Entry
	directory, _ := path.Split(prefix)
	err := c.use(ctx, func(client *hdfs.Client) error {
		for unlisted := []string{directory}; len(unlisted) > 0; unlisted = unlisted[1:] {
			children, err := listDirectory(client, unlisted[0])
			if errors.Is(err, fs.ErrNotExist) {
				continue
			} else if err != nil {
				return err
			}
			if strings.HasPrefix(unlisted[0], prefix) && wanted(unlisted[0]) {
				found = append(found, store.Entry{Path: unlisted[0]})
			}
			for _, child := range children {
				name := unlisted[0] + child.Name()
				switch {
				case !strings.HasPrefix(name, prefix):
				case child.IsDir() && wanted(name+"/"):
					unlisted = append(unlisted, name+"/")
				case !child.IsDir() && wanted(name):
					found = append(found, entryOf(name, child))
				}
			}
		}
		return nil
	})
	return found, err
}

// listDirectory takes a file for no directory. The library fetches every page.
func listDirectory(client *hdfs.Client, name string) ([]fs.FileInfo, error) {
	directory, err := client.Open(path.Clean(name))
	if err != nil {
		return nil, err
	}
	if !directory.Stat().IsDir() {
		return nil, fs.ErrNotExist
	}
	return directory.Readdir(0)
}

func (c *cluster) ReadAt(ctx context.Context, file store.Entry, p []byte, offset int64) error {
	return c.use(ctx, func(client *hdfs.Client) error {
		reader, err := client.Open(file.Path)
		if err != nil {
			return err
		}
		defer reader.Close() //nolint:errcheck // It was only read.
		info := reader.Stat()
		if info.Size() < file.Size || file.Version != "" && !strings.HasPrefix(file.Version, identityOf(info)) {
			return store.ErrChanged
		}
		if _, err := reader.ReadAt(p, offset); errors.Is(err, io.EOF) {
			return io.ErrUnexpectedEOF
		} else if err != nil {
			return err
		}
		if offset+int64(len(p)) == file.Size {
			return checkEnd(client, file, info.Sys().(*hdfs.FileStatus))
		}
		return nil
	})
}

// checkEnd returns store.ErrChanged if a file only seems to end. While it is being written, its size is that
// of its full blocks, which may end in the middle of a line. The block after them shows in the space that it takes.
func checkEnd(client *hdfs.Client, file store.Entry, status *hdfs.FileStatus) error {
	if file.Size%int64(status.GetBlocksize()) != 0 || status.GetEcPolicy() != nil {
		return nil
	}
	usage, err := client.GetContentSummary(file.Path)
	if err == nil && usage.SizeAfterReplication() > file.Size*int64(status.GetBlockReplication()) {
		return store.ErrChanged
	}
	return err
}

func (c *cluster) Put(ctx context.Context, name string, data []byte) error {
	return c.create(ctx, name, func(file io.Writer) error {
		for chunk := range slices.Chunk(data, writeBytes) {
			if _, err := file.Write(chunk); err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *cluster) create(ctx context.Context, name string, fill func(io.Writer) error) error {
	return c.use(ctx, func(client *hdfs.Client) error {
		if err := client.MkdirAll(path.Dir(name), directoryMode); err != nil {
			return err
		}
		file, err := client.Create(name)
		if errors.Is(err, fs.ErrExist) && client.Remove(name) == nil {
			file, err = client.Create(name)
		}
		if err != nil {
			return err
		}
		if err := fill(file); err != nil {
			_ = file.Abandon() // This only lets go of its connection: the file is replaced or removed.
			return err
		}
		// Closing alone leaves the block in the memory of its DataNodes.
		if err := file.Sync(); err != nil {
			return err
		}
		for pause := shortestPause; ; pause *= 2 {
			if err := file.Close(); !errors.Is(err, hdfs.ErrReplicating) || pause > longestPause || sleep.For(ctx, pause) != nil {
				return err
			}
		}
	})
}

// Join ends in a rename, which the NameNode does in one step.
func (c *cluster) Join(ctx context.Context, target, scratch string, pieces []store.Entry) error {
	whole := pieces[0].Path
	if len(pieces) > 1 {
		whole = scratch
		if err := c.create(ctx, scratch, func(file io.Writer) error { return store.Concatenate(ctx, c, file, pieces) }); err != nil {
			_ = c.Remove(ctx, scratch) // The next try replaces it, and the next attempt clears it.
			return err
		}
	}
	return c.use(ctx, func(client *hdfs.Client) error {
		if info, err := client.Stat(target); err == nil && info.IsDir() {
			return connector.Fatal(errors.New(`it is a directory; end the URL in "/" for part files in it, or name a file`))
		}
		return client.Rename(whole, target)
	})
}

func (c *cluster) Remove(ctx context.Context, name string) error {
	if err := c.use(ctx, func(client *hdfs.Client) error { return client.Remove(name) }); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
