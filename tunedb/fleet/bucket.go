package fleet

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// S3Options locate a bucket and sign requests to it. Where one is empty, the
// environment variable beside it counts. With no key, requests are anonymous.
type S3Options struct {
	// Endpoint and Region give way to the URL's ?endpoint= and ?region=.
	Endpoint     string // $AWS_ENDPOINT_URL_S3, $AWS_ENDPOINT_URL, then Amazon's
	Region       string // $AWS_REGION, $AWS_DEFAULT_REGION, then what the endpoint says
	AccessKey    string // $AWS_ACCESS_KEY_ID
	SecretKey    string // $AWS_SECRET_ACCESS_KEY
	SessionToken string // $AWS_SESSION_TOKEN
}

// A bucket is a store under a prefix of an S3-compatible bucket.
type bucket struct {
	client       minio.Core
	name, prefix string
}

func openBucket(u *url.URL, o Options) (remote, error) {
	if u.User != nil || u.Host == "" {
		return nil, errors.New("a bucket's URL is s3://BUCKET/PREFIX; keys go in $AWS_ACCESS_KEY_ID and $AWS_SECRET_ACCESS_KEY")
	}
	s3 := o.S3
	if s3.AccessKey == "" {
		s3.AccessKey, s3.SecretKey, s3.SessionToken = os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY"), os.Getenv("AWS_SESSION_TOKEN")
	}
	if (s3.AccessKey == "") != (s3.SecretKey == "") {
		return nil, errors.New("$AWS_ACCESS_KEY_ID and $AWS_SECRET_ACCESS_KEY go together, and only one is set")
	}
	address := cmp.Or(u.Query().Get("endpoint"), s3.Endpoint, os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), "s3.amazonaws.com")
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	endpoint, err := url.Parse(address)
	if err != nil || endpoint.Scheme != "https" && endpoint.Scheme != "http" || strings.Trim(endpoint.Path, "/") != "" {
		return nil, errors.New("a bucket's endpoint is https://HOST[:PORT] or http://HOST[:PORT]")
	}
	transport := o.Transport
	if transport == nil {
		if transport, err = minio.DefaultTransport(endpoint.Scheme == "https"); err != nil {
			return nil, err
		}
	}
	client, err := minio.NewCore(endpoint.Host, &minio.Options{
		// Static keys, and never a chain, which would ask a metadata service.
		Creds:      credentials.NewStaticV4(s3.AccessKey, s3.SecretKey, s3.SessionToken),
		Secure:     endpoint.Scheme == "https",
		Region:     cmp.Or(u.Query().Get("region"), s3.Region, os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
		Transport:  watchedTransport{transport},
		MaxRetries: 4,
	})
	if err != nil {
		return nil, fmt.Errorf("a bucket's endpoint: %w", err)
	}
	b := &bucket{client: *client, name: u.Host}
	if prefix := strings.Trim(u.Path, "/"); prefix != "" {
		b.prefix = prefix + "/"
	}
	return b, nil
}

func (b *bucket) String() string {
	return fmt.Sprintf("s3://%s/%s at %s", b.name, b.prefix, b.client.EndpointURL().Host)
}

func (b *bucket) list(ctx context.Context) (names []string, err error) {
	for object := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: b.prefix}) {
		if object.Err != nil {
			return nil, object.Err
		}
		names = append(names, strings.TrimPrefix(object.Key, b.prefix))
	}
	return names, ctx.Err()
}

func (b *bucket) get(ctx context.Context, name string) (io.ReadCloser, error) {
	body, _, _, err := b.client.GetObject(ctx, b.name, b.prefix+name, minio.GetObjectOptions{})
	switch reply := minio.ToErrorResponse(err); {
	case reply.Code == minio.NoSuchKey:
		return nil, fs.ErrNotExist
	case reply.StatusCode == http.StatusForbidden:
		return nil, fmt.Errorf("%w: %w", fs.ErrPermission, err)
	}
	return body, err
}

func (b *bucket) put(ctx context.Context, name string, data []byte) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	// One request with a checksum, so that nothing partial is ever left to clean up.
	o := minio.PutObjectOptions{DisableMultipart: true, SendContentMd5: true}
	if name == indexName {
		o.ContentType, o.CacheControl = "text/html", "no-cache"
	}
	_, err := b.client.Client.PutObject(ctx, b.name, b.prefix+name, bytes.NewReader(data), int64(len(data)), o)
	return err
}

func (b *bucket) remove(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return b.client.RemoveObject(ctx, b.name, b.prefix+name, minio.RemoveObjectOptions{})
}
