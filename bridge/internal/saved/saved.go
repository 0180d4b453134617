// Package saved keeps the lists of a bridge's children on disk, so that a later run can show them
// without starting the children. The files are a cache: any of them may be deleted at any time.
package saved

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/bridge/client"
	"github.com/duckfly-mcp/duckfly-mcp/bridge/config"
	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/atomicfile"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

const (
	version = 1
	// keepFor is how long a file stays when no bridge writes it again.
	keepFor = 90 * 24 * time.Hour
)

// Record is what one child said when it last ran.
type Record struct {
	ListedAt     time.Time
	Instructions string
	// HasUnlistedResources is set if the child may serve URIs that its lists do not cover.
	HasUnlistedResources bool
	// Lists has no element for a list that the child failed to give. The entries have a name and a definition.
	Lists   map[catalog.Kind][]*catalog.Entry
	History History
}

// file is a Record as JSON.
type file struct {
	Version              int                         `json:"version"`
	ListedAt             time.Time                   `json:"listedAt"`
	Instructions         string                      `json:"instructions,omitempty"`
	HasUnlistedResources bool                        `json:"hasUnlistedResources,omitzero"`
	Lists                map[string][]jsontext.Value `json:"lists"`
	History              History                     `json:"history"`
}

// exact keeps a definition's bytes as the child wrote them.
func exact() json.Options {
	return json.JoinOptions(json.Deterministic(true), jsontext.PreserveRawStrings(true),
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// Path returns the file of a process or a remote server. Its name is a digest of the launch, so an
// edited entry never gets the lists of the old one.
func Path(stateDir string, launch config.Launch) string {
	digest := sha256.New()
	if launch.Stdio != nil {
		fmt.Fprintf(digest, "%#v", *launch.Stdio)
	} else {
		remote := *launch.Remote
		remote.Settings.Naming = nil // A function prints as its address.
		fmt.Fprintf(digest, "%#v", remote)
	}
	return filepath.Join(stateDir, "lists", fmt.Sprintf("%.16x.json", digest.Sum(nil)))
}

// PathWithApps returns the file that stands in for path when the child is told that MCP Apps can be shown,
// since it may then list other tools.
func PathWithApps(path string) string { return strings.TrimSuffix(path, ".json") + "-apps.json" }

// Read returns the record in a file. If there is none, its error is fs.ErrNotExist.
func Read(path string) (*Record, error) {
	data, err := atomicfile.Read(path)
	if err != nil {
		return nil, err
	}
	return decode(data)
}

func decode(data []byte) (*Record, error) {
	var f file
	if json.Unmarshal(data, &f, exact()) != nil {
		return nil, errors.New("the file is damaged")
	}
	if f.Version != version {
		return nil, fmt.Errorf("the file has version %d, not %d", f.Version, version)
	}
	r := &Record{f.ListedAt, f.Instructions, f.HasUnlistedResources, map[catalog.Kind][]*catalog.Entry{}, f.History}
	for kind := range catalog.KindCount {
		definitions := f.Lists[kind.String()]
		if definitions == nil {
			continue
		}
		entries, err := readEntries(kind, definitions)
		if err != nil {
			return nil, err
		}
		r.Lists[kind] = entries
	}
	if r.Lists[catalog.Tools] == nil {
		return nil, errors.New("the file has no list of tools")
	}
	return r, nil
}

func readEntries(kind catalog.Kind, definitions []jsontext.Value) ([]*catalog.Entry, error) {
	entries := make([]*catalog.Entry, len(definitions))
	for i, definition := range definitions {
		name := rawjson.String(rawjson.Get(definition, client.Key(kind)))
		if name == "" {
			return nil, fmt.Errorf("the file has a %v with no name", kind)
		}
		compact := rawjson.AppendCompact(definition[:0:0], definition)
		entries[i] = &catalog.Entry{Name: name, Definition: catalog.Static(compact)}
	}
	return entries, nil
}

// Encode returns the content of the record's file.
func (r *Record) Encode() ([]byte, error) {
	f := file{version, r.ListedAt.UTC(), r.Instructions, r.HasUnlistedResources, map[string][]jsontext.Value{}, r.History}
	for kind, entries := range r.Lists {
		definitions := make([]jsontext.Value, len(entries))
		for i, entry := range entries {
			definitions[i] = entry.Definition()
		}
		f.Lists[kind.String()] = definitions
	}
	return json.Marshal(f, exact())
}

// Write replaces a file in one step, so that another bridge reads either the old or the new one.
// It also removes the files beside it that have long been out of use.
func Write(path string, data []byte) error {
	folder := filepath.Dir(path)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	if err := atomicfile.WriteSecret(path, data); err != nil {
		return err
	}
	others, _ := os.ReadDir(folder) // Tidying can wait for another time.
	for _, other := range others {
		info, err := other.Info()
		if err == nil && filepath.Ext(other.Name()) == ".json" && time.Since(info.ModTime()) > keepFor {
			_ = os.Remove(filepath.Join(folder, other.Name()))
		}
	}
	return nil
}
