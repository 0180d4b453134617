// Package fetch reads a whole document from a file or a URL, within the size
// limit, and keeps credentials out of its errors and away from other origins.
package fetch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/internal/atomicfile"
	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
)

// MaxBytes is the size of the largest document that is read.
const MaxBytes = 256 << 20

// stallTimeout is how long a server may send nothing.
const stallTimeout = 60 * time.Second

// ErrTooLarge reports a document past [MaxBytes].
var ErrTooLarge = errors.New("it is larger than 256 MiB, which is the limit for a document")

// StatusError is an answer that is not a success.
type StatusError struct {
	Code int
	// Elsewhere is set if a redirect led to another origin, which gave the answer.
	Elsewhere *url.URL
}

func (e *StatusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("the server answered %d %s", e.Code, http.StatusText(e.Code)))
}

// File reads the file at path. Its errors leave the path for the caller to name.
func File(path string) ([]byte, error) {
	data, err := readFile(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, pathErr.Err
	}
	return data, err
}

func readFile(path string) ([]byte, error) {
	file, err := atomicfile.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return readAll(file, info.Size())
}

// Client downloads documents.
type Client struct {
	// Transport keeps connections between downloads. If it is nil, each download has its own.
	Transport http.RoundTripper
	// Header goes with each request to the origin of Home, and with no other.
	Header http.Header
	Home   *url.URL
	// CheckRedirect, if set, may refuse the target of a redirect.
	CheckRedirect func(*url.URL) error
	// Progress, if set, is told of each read. total is -1 if unknown.
	Progress func(read, total int64)
	// Versions, if set, is told of each document.
	Versions *Versions

	condition http.Header // goes with each request
}

// download is a successful reply.
type download struct {
	data   []byte
	final  *url.URL
	header http.Header
}

// Get returns the document at target, and where redirects ended. Its errors
// leave the URL for the caller to name, with [httpclient.Public].
func (c Client) Get(ctx context.Context, target *url.URL) ([]byte, *url.URL, error) {
	got, err := c.get(ctx, target)
	if err == nil && c.Versions != nil {
		c.Versions.add(c, target, got)
	}
	return got.data, got.final, err
}

func (c Client) get(ctx context.Context, target *url.URL) (download, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(stallTimeout, func() { cancel(fmt.Errorf("the server sent nothing for %.0f s", stallTimeout.Seconds())) })
	defer stalled.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return download{}, httpclient.WithoutURL(err)
	}
	c.setHeaders(request)
	transport := c.Transport
	if transport == nil {
		own := httpclient.New(nil)
		defer own.CloseIdleConnections()
		transport = own
	}
	client := http.Client{Transport: transport, CheckRedirect: c.redirect}
	response, err := client.Do(request)
	if err != nil {
		return download{}, httpclient.WithoutURL(err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode/100 != 2 {
		failure := &StatusError{Code: response.StatusCode}
		if final := response.Request.URL; !httpclient.SameOrigin(final, target) {
			failure.Elsewhere = &url.URL{Scheme: final.Scheme, Host: final.Host}
		}
		return download{}, failure
	}
	body := &watchedReader{Reader: response.Body, onRead: func(read int64) {
		stalled.Reset(stallTimeout)
		if c.Progress != nil {
			c.Progress(read, response.ContentLength)
		}
	}}
	data, err := readAll(body, response.ContentLength)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("the download broke off after %d bytes", body.read)
	}
	return download{data, response.Request.URL, response.Header}, err
}

func (c Client) redirect(request *http.Request, via []*http.Request) error {
	if err := (httpclient.Redirects{AnyOrigin: true}).Check(request, via); err != nil {
		return err
	}
	if c.CheckRedirect != nil {
		if err := c.CheckRedirect(request.URL); err != nil {
			return err
		}
	}
	c.setHeaders(request)
	return nil
}

// setHeaders starts afresh: on a redirect net/http would copy custom headers,
// and put the last URL's query in Referer.
func (c Client) setHeaders(request *http.Request) {
	request.Header = http.Header{
		"Accept":     {"application/json, application/yaml;q=0.9, */*;q=0.8"},
		"User-Agent": {"duckfly-mcp"},
	}
	maps.Copy(request.Header, c.condition)
	if !httpclient.SameOrigin(c.Home, request.URL) {
		return
	}
	if user := c.Home.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	for name, values := range c.Header {
		request.Header[http.CanonicalHeaderKey(name)] = values
	}
}

// readAll reads r, which is expected to hold size bytes, into one allocation.
func readAll(r io.Reader, size int64) ([]byte, error) {
	if size > MaxBytes {
		return nil, ErrTooLarge
	}
	r = io.LimitReader(r, MaxBytes+1)
	var data []byte
	var err error
	if size > 0 {
		buffer := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
		_, err = buffer.ReadFrom(r)
		data = buffer.Bytes()
	} else {
		data, err = io.ReadAll(r)
	}
	if len(data) > MaxBytes {
		return nil, ErrTooLarge
	}
	return data, err
}

type watchedReader struct {
	io.Reader
	read   int64
	onRead func(read int64)
}

func (w *watchedReader) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	w.read += int64(n)
	w.onRead(w.read)
	return n, err
}
