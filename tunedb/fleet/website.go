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
	"path"
)

// A website is a store behind a web server, which lists it as a directory or
// serves the index that pushers keep.
type website struct {
	client *http.Client
	base   *url.URL
}

func openWebsite(u *url.URL, o Options) remote {
	if path.Base(u.Path) == indexName {
		u = u.JoinPath("..")
	}
	return &website{client: &http.Client{Transport: watchedTransport{cmp.Or(o.Transport, http.DefaultTransport)}}, base: u.JoinPath("/")}
}

// String leaves out the user and the query, which may hold a password or a token.
func (w *website) String() string {
	return (&url.URL{Scheme: w.base.Scheme, Host: w.base.Host, Path: w.base.Path}).String()
}

// list takes the batches' names from anywhere in the page, so that any server's
// style of listing will do.
func (w *website) list(ctx context.Context) ([]string, error) {
	page, err := download(ctx, w, "")
	if batchName.Match(page) && err == nil {
		return batchName.FindAllString(string(page), -1), nil
	}
	index, indexErr := download(ctx, w, indexName)
	switch {
	case indexErr == nil && bytes.Contains(index, []byte(indexTitle)):
		return batchName.FindAllString(string(index), -1), nil
	case err == nil:
		return nil, errors.New("the page there names no batch; if the server does not list directories, push with --index")
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("%w; if the server does not list directories, push with --index", err)
	}
	return nil, err
}

func (w *website) get(ctx context.Context, name string) (io.ReadCloser, error) {
	address := w.base
	if name != "" {
		address = address.JoinPath(name)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := w.client.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // without the URL, whose query may hold a token
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	response.Body.Close()
	return nil, statusError(response.StatusCode)
}

// A statusError is a reply other than 200.
type statusError int

func (e statusError) Error() string {
	return fmt.Sprintf("the server says %d %s", int(e), http.StatusText(int(e)))
}

func (e statusError) Is(target error) bool {
	return target == fs.ErrNotExist && e == http.StatusNotFound || target == fs.ErrPermission && e == http.StatusForbidden
}
