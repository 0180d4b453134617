package spec

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/internal/secret"
)

// HasRemoteChanges asks whether any file that was downloaded for the API has changed on its server.
// It parses nothing.
func (a *API) HasRemoteChanges(ctx context.Context) (bool, error) {
	d, isLive := a.source.(*document)
	if !isLive {
		return false, nil
	}
	for _, f := range d.files.byURL {
		if f.temporary {
			return true, nil
		}
	}
	for _, version := range d.files.client.Versions.All() {
		isCurrent, err := version.IsCurrent(ctx)
		if err != nil {
			return false, fmt.Errorf("cannot check %s for changes: %w", secret.ShowURL(httpclient.Public(version.Target).String()), err)
		}
		if !isCurrent {
			return true, nil
		}
	}
	return false, nil
}

// CloseConnections closes the connections that [API.HasRemoteChanges] left open.
func (a *API) CloseConnections() {
	if d, isLive := a.source.(*document); isLive {
		for _, version := range d.files.client.Versions.All() {
			version.Close()
		}
	}
}

// CheckAgainst reports the first sign that a is a broken or half-saved successor of previous. Reading
// is lenient, so such a document often loads, with a part missing. A flaw that previous has too is no sign.
func (a *API) CheckAgainst(previous *API) error {
	if len(a.Operations) == 0 && len(previous.Operations) > 0 {
		return errors.New("#/paths: the document has no operations")
	}
	d, isLive := a.source.(*document)
	before, wasLive := previous.source.(*document)
	if !isLive || !wasLive {
		return nil
	}
	// A server sends its document whole, and the user cannot mend it. Only a file that failed to arrive counts there.
	isLocal := d.files.main.url != nil && d.files.main.url.Scheme == "file"
	if !isLocal {
		return d.files.firstLoss(before.files)
	}
	if err := a.firstNewBreak(d, before); err != nil {
		return err
	}
	known := previous.Warnings()
	for _, warning := range a.Warnings() {
		if warning.Skipped && !slices.Contains(known, warning) {
			return fmt.Errorf("%s: %s", warning.Where, strings.TrimPrefix(warning.Message, "skipped: "))
		}
	}
	return nil
}

// firstLoss returns the error of a linked file that could be read before, or that another try may bring.
func (s *fileSet) firstLoss(before *fileSet) error {
	for _, key := range slices.Sorted(maps.Keys(s.byURL)) {
		f, old := s.byURL[key], before.byURL[key]
		if f.err != nil && (old != nil && old.err == nil || old == nil && f.temporary) {
			return fmt.Errorf("%s: %w", f.name, f.err)
		}
	}
	return nil
}

// brokenReferences returns each $ref that may lead nowhere. It searches the bytes, which is quick, so it
// also finds those in examples and in parts that are never read.
func (d *document) brokenReferences() map[string]bool {
	d.reading.Lock()
	defer d.reading.Unlock()
	broken, seen := map[string]bool{}, map[reference]bool{}
	for _, f := range d.files.byURL {
		for rest := range valuesOf(f.raw, `"$ref"`) {
			if !rawjson.IsString(rest) {
				continue
			}
			ref := reference{f, rawjson.String(rawjson.NewReader(rest).Value())}
			if seen[ref] {
				continue
			}
			seen[ref] = true
			if _, err := (&lookup{document: d}).find(f, ref.text); err != nil {
				broken[ref.text] = true
			}
		}
	}
	return broken
}

// firstNewBreak returns the warning about the first reference that is broken in a and was not in before.
func (a *API) firstNewBreak(d, before *document) error {
	broken := d.brokenReferences()
	if len(broken) > 0 {
		known := before.brokenReferences()
		maps.DeleteFunc(broken, func(ref string, _ bool) bool { return known[ref] })
	}
	if len(broken) == 0 {
		return nil
	}
	a.ReadAll()
	for _, warning := range a.Warnings() {
		for ref := range broken {
			if strings.Contains(warning.Message, strconv.Quote(ref)) {
				return errors.New(warning.String())
			}
		}
	}
	return nil
}
