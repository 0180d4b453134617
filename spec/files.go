package spec

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"github.com/duckfly-mcp/duckfly-mcp/internal/fetch"
	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

const (
	maxFiles      = 20_000
	parallelReads = 8
)

var (
	errTooManyFiles = errors.New("it refers to more than 20,000 files, which is the limit; bundle it into one")
	errNoFolder     = errors.New("the document was not read from a file or a URL, so it cannot refer to others")
)

// file is one of the files that make up a document.
type file struct {
	// name is relative to the main file where it can be, and empty for that file.
	name string
	// url is what its references are relative to. It is nil for a pipe, or bytes in memory.
	url *url.URL
	// self is the URI that the file gives itself with $self, or nil.
	self *url.URL
	raw  jsontext.Value
	// err says why there is no raw. It is temporary if another try might work.
	err       error
	temporary bool
	// damagedLine is the first line that is not UTF-8, or 0.
	damagedLine int

	dynamicOnce, labelsOnce sync.Once
	dynamic                 bool
	readLabels              *labels
}

func (f *file) root() value { return value{place{file: f}, f.raw} }

// fileSet is the main file and all that it refers to, directly or not.
type fileSet struct {
	main   *file
	byURL  map[string]*file
	reach  reach
	client fetch.Client
	size   atomic.Int64
	// readAt is when the reading began, and zero for bytes in memory.
	readAt time.Time
	// stored is the API of a snapshot or of Core that the main file was written from, or nil.
	stored *API
	// origin, if set, stands in for the address of a main file that has none, where servers are relative.
	origin *url.URL
}

func newFileSet(opts Options) (*fileSet, error) {
	s := &fileSet{main: &file{}, byURL: map[string]*file{}, client: fetch.Client{Transport: opts.Transport, Header: opts.Header}}
	s.readAt, s.client.Versions = time.Now(), new(fetch.Versions)
	s.reach.setting = opts.name("allow-ref")
	for _, prefix := range opts.AllowRefs {
		if err := s.reach.allow(prefix); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// setMain records the main file's URL, and any other that it goes by.
func (s *fileSet) setMain(urls ...*url.URL) {
	s.main.url = urls[0]
	for _, u := range urls {
		s.byURL[u.String()] = s.main
	}
}

// localPaths returns the path of each file on disk that the set holds.
func (s *fileSet) localPaths() []string {
	var paths []string
	for _, f := range s.byURL {
		if f.url != nil && f.url.Scheme == "file" {
			paths = append(paths, filePath(f.url))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// find returns the file that a reference in from names.
func (s *fileSet) find(from *file, name string) (*file, error) {
	err := errNotFound
	if from.url == nil {
		err = errNoFolder
	}
	for _, target := range locate(from, name) {
		f := s.byURL[target.String()]
		if f == nil {
			continue
		}
		if f.err == nil {
			return f, nil
		}
		err = f.err
	}
	return nil, err
}

// readLinked reads every file that the main one leads to. A file that cannot
// be read keeps its error for whoever follows a reference to it.
func (s *fileSet) readLinked(ctx context.Context) error {
	if s.main.url == nil {
		return nil
	}
	s.size.Store(int64(len(s.main.raw)))
	count := 0
	for batch := []*file{s.main}; len(batch) > 0; {
		batch = s.discover(batch)
		count += len(batch)
		if count > maxFiles {
			return errTooManyFiles
		}
		reads, readCtx := errgroup.WithContext(ctx)
		reads.SetLimit(parallelReads)
		for _, f := range batch {
			reads.Go(func() error {
				if readCtx.Err() == nil {
					f.raw, f.err = s.read(readCtx, f)
				}
				if s.size.Add(int64(len(f.raw))) > fetch.MaxBytes {
					return fmt.Errorf("with the files it refers to, %w", fetch.ErrTooLarge)
				}
				return ctx.Err()
			})
		}
		if err := reads.Wait(); err != nil {
			return err
		}
		for _, f := range batch {
			s.setSelf(f, text(rawjson.Get(f.raw, "$self")))
		}
	}
	return nil
}

// discover registers the new files that the given ones refer to.
func (s *fileSet) discover(from []*file) []*file {
	var found []*file
	for _, f := range from {
		for name := range linkedNames(f.raw) {
			if target := s.firstInReach(locate(f, name)); s.byURL[target.String()] == nil {
				linked := &file{name: s.nameOf(target), url: target}
				found = append(found, linked)
				s.byURL[target.String()] = linked
			}
		}
	}
	return found
}

// firstInReach returns the first of targets that is known or may be read, and otherwise the last.
func (s *fileSet) firstInReach(targets []*url.URL) *url.URL {
	last := len(targets) - 1
	for _, target := range targets[:last] {
		if known := s.byURL[target.String()]; known != nil && known.err == nil || s.reach.allows(target) {
			return target
		}
	}
	return targets[last]
}

// nameOf names a file in a way that holds on any machine.
func (s *fileSet) nameOf(target *url.URL) string {
	name := httpclient.Public(target).String()
	if httpclient.SameOrigin(target, s.main.url) {
		if relative, err := filepath.Rel(path.Dir(s.main.url.Path), target.Path); err == nil {
			name = (&url.URL{Path: filepath.ToSlash(relative)}).EscapedPath()
		}
	}
	if target.RawQuery != "" {
		name += "?" + fingerprint([]byte(target.RawQuery)) // it may hold a key
	}
	return name
}

func (s *fileSet) read(ctx context.Context, f *file) (jsontext.Value, error) {
	var data []byte
	var err error
	switch f.url.Scheme {
	case "file":
		data, err = s.readLocal(f)
	case "http", "https":
		data, err = s.readRemote(ctx, f)
	default:
		err = errNotFound
	}
	if err != nil {
		return nil, err
	}
	text, damagedLine := fetch.Text(data)
	f.damagedLine = damagedLine
	converted, err := toCheckedJSON(text)
	return bytes.TrimSpace(converted), err
}

func (s *fileSet) readLocal(f *file) ([]byte, error) {
	name, err := s.reach.checkFile(filePath(f.url))
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return nil, errors.New("there is no such file")
	}
	return fetch.File(name)
}

func (s *fileSet) readRemote(ctx context.Context, f *file) ([]byte, error) {
	if err := s.reach.checkURL(f.url); err != nil {
		return nil, err
	}
	client := s.client
	client.CheckRedirect = s.reach.checkURL
	data, final, err := client.Get(ctx, f.url)
	if err != nil {
		status, answered := errors.AsType[*fetch.StatusError](err)
		_, refused := errors.AsType[*refusal](err)
		f.temporary = !refused && !errors.Is(err, fetch.ErrTooLarge) && (!answered || status.Code >= 500 || status.Code == http.StatusTooManyRequests)
		return nil, err
	}
	f.url = httpclient.Public(final)
	return data, nil
}
