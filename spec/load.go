package spec

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"

	"github.com/duckfly-mcp/duckfly-mcp/internal/fetch"
	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
	"github.com/duckfly-mcp/duckfly-mcp/internal/secret"
)

// Options says how to load a document. The zero value is fine.
type Options struct {
	// Header is sent with requests to the document's own origin, and no other.
	Header http.Header
	// Transport, if set, sends every request.
	Transport http.RoundTripper
	// Advice, if set, says what to change after a failed download. If it returns "", the usual advice is given.
	Advice func(error) string
	// AllowRefs lists folders and URL prefixes that references may reach,
	// besides a local document's own folder and a fetched one's own origin.
	AllowRefs []string
	// Progress, if set, is called as the document downloads. total is -1 if
	// the server does not say.
	Progress func(read, total int64)
	// Name returns what a message calls a setting, given the name of its flag
	// without the dashes. If it is nil, messages name the fields of this struct.
	Name func(setting string) string
}

func (o Options) name(setting string) string {
	if o.Name != nil {
		return o.Name(setting)
	}
	return map[string]string{"spec": "the location", "spec-header": "Header", "allow-ref": "AllowRefs", "from-snapshot": "snapshot.Read"}[setting]
}

// Load reads the document at location, a file path or an http(s) URL, and the
// files that it refers to. If the URL is that of a site or a docs page, it finds
// the document there. Nothing is read from disk or network afterwards.
func Load(ctx context.Context, location string, opts Options) (*API, error) {
	files, err := newFileSet(opts)
	if err != nil {
		return nil, err
	}
	var data []byte
	var target *url.URL
	if httpclient.HasWebScheme(location) {
		target = httpclient.ParseWebURL(location)
		if target == nil {
			return nil, errors.New("the document's URL is not valid; write it as https://host/path, with special characters percent-encoded")
		}
		location = secret.ShowURL(httpclient.Public(target).String())
		data, err = files.download(ctx, target, opts.Progress)
	} else {
		data, err = files.open(localPath(location))
	}
	var api *API
	if err == nil {
		api, err = read(ctx, data, files)
	}
	if err != nil && target != nil && isSite(target, err) {
		api, err = loadFromSite(ctx, answer{url: target, final: files.main.url, data: data, err: err}, opts)
	} else if err != nil {
		err = fmt.Errorf("%w%s", err, opts.advice(err))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot load %s: %w", location, err)
	}
	return api, nil
}

// Parse reads a document that refers to no other file. The API keeps data,
// which must not change afterwards.
func Parse(data []byte) (*API, error) {
	if len(data) > fetch.MaxBytes {
		return nil, fetch.ErrTooLarge
	}
	return read(context.Background(), data, &fileSet{main: &file{}, byURL: map[string]*file{}})
}

// download gets the main file from a server.
func (s *fileSet) download(ctx context.Context, target *url.URL, progress func(read, total int64)) ([]byte, error) {
	s.client.Home = target
	client := s.client
	client.Progress = progress
	data, final, err := client.Get(ctx, target)
	if err != nil {
		return nil, downloadError{err}
	}
	s.reach.origins = append(s.reach.origins, target, final)
	s.setMain(httpclient.Public(final), httpclient.Public(target))
	return data, nil
}

// downloadError is a failure to get the main file from its server.
type downloadError struct{ error }

func (e downloadError) Unwrap() error { return e.error }

// advice returns what to try after err, as the end of its message. It may be empty.
func (o Options) advice(err error) string {
	header := o.name("spec-header")
	_, inDownload := errors.AsType[downloadError](err)
	status, answered := errors.AsType[*fetch.StatusError](err)
	if inDownload && o.Advice != nil && o.Advice(err) != "" {
		return "; " + o.Advice(err)
	}
	switch {
	case errors.Is(err, ErrSnapshot):
		return "; open it with " + o.name("from-snapshot")
	case errors.Is(err, errWebPage):
		return "; if it is a login page, give credentials with " + header
	case !inDownload, errors.Is(err, fetch.ErrTooLarge), errors.Is(err, context.Canceled):
		return ""
	case !answered:
		return "; check the address, and that the server is running"
	case status.Elsewhere != nil:
		return fmt.Sprintf("; that answer came after a redirect to %s, which is not given %s; if it should be, name that address in %s", status.Elsewhere, header, o.name("spec"))
	case httpclient.IsRefusal(status.Code):
		return "; give credentials that it accepts with " + header + " 'Authorization: ...'"
	case status.Code == http.StatusNotFound:
		return "; check the path, which often ends in /openapi.json or /swagger.json, and use " + header + " if it is private"
	default:
		return "; try again, or give " + o.name("spec") + " a saved copy"
	}
}

// open reads the main file from disk.
func (s *fileSet) open(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%w; give the path of a file, or a URL that starts with https:// or http://", fs.ErrNotExist)
	case err == nil && info.IsDir():
		return nil, errors.New("it is a folder; name the main file in it, such as openapi.yaml")
	case err == nil && info.Mode().IsRegular(): // a pipe has no folder
		resolved := realPath(path)
		s.reach.folders = append(s.reach.folders, filepath.Dir(resolved))
		s.setMain(fileURL(resolved))
	}
	return fetch.File(path)
}
