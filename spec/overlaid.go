package spec

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"slices"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/internal/fetch"
	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/spec/overlay"
)

// WithOverlays returns the API that results from applying the overlay files at paths, in order.
// An API that has no document, such as a snapshot's, is first written out as OpenAPI 3.
func (a *API) WithOverlays(ctx context.Context, paths ...string) (*API, error) {
	if len(paths) == 0 {
		return a, nil
	}
	live, isLive := a.source.(*document)
	var target *overlay.Document
	var files *fileSet
	if isLive {
		target, files = live.inlinePaths(), live.files.withNewMain()
	} else {
		target, files = overlay.NewDocument(rawjson.Members(a.export())), a.exportedFileSet()
	}
	for _, path := range paths {
		if err := applyFile(target, path); err != nil {
			return nil, fmt.Errorf("cannot apply the overlay %s: %w", path, err)
		}
	}
	result, err := read(ctx, target.JSON(), files)
	if err != nil {
		return nil, fmt.Errorf("cannot read the document as the overlay %s leaves it: %w", paths[len(paths)-1], err)
	}
	if !isLive {
		result.keepSkipped(a)
	}
	result.foundAt = a.foundAt
	result.files = append(result.files, a.files...)
	for _, path := range paths {
		result.files = append(result.files, realPath(localPath(path)))
	}
	slices.Sort(result.files)
	result.files = slices.Compact(result.files)
	return result, nil
}

func applyFile(target *overlay.Document, path string) error {
	if httpclient.HasWebScheme(path) {
		return errors.New("an overlay is a local file; download it first")
	}
	data, err := fetch.File(localPath(path))
	if errors.Is(err, fs.ErrNotExist) {
		return errors.New("there is no such file")
	}
	if err != nil {
		return err
	}
	text, damagedLine := fetch.Text(data)
	if damagedLine > 0 {
		return fmt.Errorf("line %d is not valid UTF-8; save the file as UTF-8", damagedLine)
	}
	converted, err := toCheckedJSON(text)
	if err != nil {
		return err
	}
	parsed, err := overlay.Parse(converted)
	if err == nil {
		err = target.Apply(parsed)
	}
	if failed, ok := errors.AsType[*overlay.ActionError](err); ok {
		if line := actionLine(text, failed.Index); line > 0 {
			return fmt.Errorf("action %d, at line %d: %w", failed.Index+1, line, failed.Err)
		}
	}
	return err
}

// actionLine returns the line on which an action of an overlay starts, or 0. JSON is read as YAML here.
func actionLine(text []byte, index int) int {
	root, err := parseYAML(text)
	if err != nil {
		return 0
	}
	for i := 0; i+1 < len(root.Content); i += 2 {
		if actions := root.Content[i+1].Content; root.Content[i].Value == "actions" && index < len(actions) {
			return actions[index].Line
		}
	}
	return 0
}

// toCheckedJSON is toJSON for a file that is not scanned afterwards.
func toCheckedJSON(text []byte) ([]byte, error) {
	converted, err := toJSON(text)
	if err != nil {
		return nil, err
	}
	if err := rawjson.Check(converted); err != nil {
		return nil, fetch.PlaceJSONError(converted, err)
	}
	return converted, nil
}

// withNewMain returns a set for a changed copy of the main file. The other files are not read again.
func (s *fileSet) withNewMain() *fileSet {
	main := &file{url: s.main.url, damagedLine: s.main.damagedLine}
	next := &fileSet{main: main, byURL: make(map[string]*file, len(s.byURL)), reach: s.reach, client: s.client, origin: s.origin}
	next.readAt, next.stored = s.readAt, s.stored
	for key, f := range s.byURL {
		if f == s.main {
			f = main
		}
		next.byURL[key] = f
	}
	return next
}

// exportedFileSet returns a set for the result of [API.export], whose relative servers are on the API's own host.
func (a *API) exportedFileSet() *fileSet {
	s := &fileSet{main: &file{}, byURL: map[string]*file{}, readAt: time.Now(), stored: a}
	if len(a.Servers) > 0 {
		if server := httpclient.ParseWebURL(a.Servers[0].URL); server != nil {
			s.origin = &url.URL{Scheme: server.Scheme, Host: server.Host}
		}
	}
	return s
}

// keepSkipped carries over the warnings of a stored API about operations that it does not hold.
func (a *API) keepSkipped(stored *API) {
	for _, warning := range stored.Warnings() {
		if warning.Skipped {
			a.warnings.add(warning)
		}
	}
}
