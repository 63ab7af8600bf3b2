package blob

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

// bucket is a Store on S3.
type bucket struct {
	client minio.Core
	name   string
	// prefix is empty or ends in a slash.
	prefix string
}

func openBucket(location *url.URL) (Store, error) {
	query, err := url.ParseQuery(location.RawQuery)
	endpoint, region := query.Get("endpoint"), query.Get("region")
	query.Del("region")
	query.Del("endpoint")
	if err != nil || len(query) > 0 {
		return nil, errors.New("the store's URL takes only the parameters endpoint and region; credentials come from the environment")
	}
	if err := s3utils.CheckValidBucketName(location.Host); err != nil {
		return nil, fmt.Errorf("the store's URL must be s3://BUCKET/PREFIX: %w", err)
	}
	keys := StandardKeys()
	client, err := NewS3Client(endpoint, region, keys)
	if err != nil {
		return nil, fmt.Errorf("the store's %w", err)
	}
	if found, err := keys.GetWithContext(nil); err != nil || found.AccessKeyID == "" {
		return nil, errors.New("the store needs credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or use ~/.aws")
	}
	return bucket{*client.Core, location.Host, strings.TrimLeft(strings.TrimRight(location.Path, "/")+"/", "/")}, nil
}

func (b bucket) Put(ctx context.Context, name string, data []byte) error {
	if err := checkName(name); err != nil {
		return err
	}
	// One request, because the parts of a killed writer would stay in the bucket, unseen and paid for.
	options := minio.PutObjectOptions{DisableMultipart: true}
	_, err := b.client.Client.PutObject(ctx, b.name, b.prefix+name, bytes.NewReader(data), int64(len(data)), options)
	return b.explain("write", name, err)
}

func (b bucket) Get(ctx context.Context, name string, check func([]byte) error) ([]byte, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	body, info, _, err := b.client.GetObject(ctx, b.name, b.prefix+name, minio.GetObjectOptions{})
	if err != nil {
		return nil, b.explain("read", name, err)
	}
	data, err := readSized(body, info.Size)
	if err = errors.Join(err, body.Close()); err != nil {
		return nil, b.explain("read", name, err)
	}
	return checked(data, check)
}

// readSized reads a body whose length was announced.
func readSized(body io.Reader, size int64) ([]byte, error) {
	if size < 0 || size > maxBlobBytes {
		return nil, fmt.Errorf("its size is unknown, or over the limit of %d bytes", maxBlobBytes)
	}
	data := make([]byte, size)
	_, err := io.ReadFull(body, data)
	return data, err
}

func (b bucket) List(ctx context.Context, prefix string) ([]string, error) {
	var names []string
	for object := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: b.prefix + prefix, Recursive: true}) {
		if object.Err != nil {
			return nil, b.explain("list", prefix, object.Err)
		}
		if name := strings.TrimPrefix(object.Key, b.prefix); checkName(name) == nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, ctx.Err()
}

func (b bucket) Delete(ctx context.Context, name string) error {
	if err := checkName(name); err != nil {
		return err
	}
	return unlessMissing(b.explain("delete", name, b.client.RemoveObject(ctx, b.name, b.prefix+name, minio.RemoveObjectOptions{})))
}

func (b bucket) explain(action, name string, err error) error {
	if err == nil {
		return nil
	}
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		err = fs.ErrNotExist
	}
	return fmt.Errorf("%s %s: %w", action, Locate(b, name), err)
}
