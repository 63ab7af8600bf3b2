package blob

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"golang.org/x/sync/errgroup"
)

const (
	maxNamePartBytes = 255
	// parallelism is how many blobs are deleted or copied at a time.
	parallelism = 8
)

// Open returns the store at location: a directory, as a path or a file:// URL, or
// s3://BUCKET/PREFIX. Its errors never repeat a URL, which might hold a password.
func Open(location string) (Store, error) {
	if !strings.Contains(location, "://") {
		return openDirectory(location)
	}
	parsed, err := parseURL(location)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the store's URL %w", err)
	case parsed.Scheme == "s3":
		return openBucket(parsed)
	case parsed.Scheme == "file" && parsed.Host == "" && parsed.RawQuery == "":
		return openDirectory(parsed.Path)
	}
	return nil, errors.New("the store must be a directory, file:///DIRECTORY or s3://BUCKET/PREFIX")
}

func parseURL(text string) (*url.URL, error) {
	parsed, err := url.Parse(text)
	// A password with a slash in it does not parse as one, so any @ counts.
	if strings.Contains(text, "@") {
		return nil, errors.New("must not hold a user or a password; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY instead")
	}
	if err != nil {
		return nil, errors.New("is malformed")
	}
	return parsed, nil
}

// DeleteAll deletes the blobs whose names start with prefix.
func DeleteAll(ctx context.Context, store Store, prefix string) error {
	names, err := store.List(ctx, prefix)
	if err != nil {
		return err
	}
	return DeleteEach(ctx, store, names)
}

// DeleteEach deletes several blobs at a time, and stops at the first error.
func DeleteEach(ctx context.Context, store Store, names []string) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelism)
	for _, name := range names {
		group.Go(func() error { return store.Delete(ctx, name) })
	}
	return group.Wait()
}

func checkName(name string) error {
	if pipeline, rest, _ := strings.Cut(name, "/"); !isNamePart(pipeline) || !isNamePart(rest) {
		return fmt.Errorf("%q is not a blob's name: write PIPELINE/NAME with letters, digits, '-', '_' and '.'", name)
	}
	return nil
}

func isNamePart(part string) bool {
	foreign := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("-_.", r)
	}
	return part != "" && len(part) <= maxNamePartBytes && part[0] != '.' && !strings.ContainsFunc(part, foreign)
}

// checked returns data if check, which may be nil, accepts it.
func checked(data []byte, check func([]byte) error) ([]byte, error) {
	if check != nil {
		if err := check(data); err != nil {
			return nil, err
		}
	}
	return data, nil
}

// Locate says where a user finds a blob.
func Locate(store Store, name string) string {
	switch store := store.(type) {
	case directory:
		return store.path(name)
	case bucket:
		return fmt.Sprintf("s3://%s/%s%s", store.name, store.prefix, name)
	default:
		return name + " on the servers"
	}
}
