package config

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/duckfly-mcp/duckfly-mcp/internal/atomicfile"
	"github.com/duckfly-mcp/duckfly-mcp/internal/jsonc"
	"github.com/duckfly-mcp/duckfly-mcp/internal/textfile"
)

// maxFileBytes leaves room for clients that keep their history in the same file.
const maxFileBytes = 64 << 20

// Load returns the file's servers in the order written. An unusable entry comes
// back with Skip set; only a file that is unusable as a whole is an error.
func Load(path string) ([]Server, error) {
	saved, err := readFile(path)
	if err != nil {
		return nil, err
	}
	where, err := foldersOf(path)
	if err != nil {
		return nil, err
	}
	doc, err := parseDocument(filepath.Join(where.config, filepath.Base(path)), textfile.Decode(saved))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return doc.servers(where)
}

func readFile(path string) ([]byte, error) { return atomicfile.ReadAtMost(path, maxFileBytes) }

// readClientFile reads a JSON file in which a client may have disabled servers. One that is missing or empty has no members.
func readClientFile(path string) (root member, err error) {
	saved, err := readFile(path)
	if err == nil {
		root.value, err = jsonc.Parse(textfile.Decode(saved))
	}
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, jsonc.ErrEmpty):
		return member{}, nil
	case err != nil:
		return member{}, fmt.Errorf("%s may disable servers, and cannot be read: %w", path, err)
	}
	return root, nil
}

func (d *document) servers(where folders) ([]Server, error) {
	rules, err := readFileRules(d)
	if err != nil {
		return nil, err
	}
	inputs := d.inputs()
	servers := make([]Server, 0, len(d.entries))
	for _, entry := range d.entries {
		if isComment(entry.name) && entry.kind() == '"' {
			continue
		}
		entryFolders := where
		if d.isInProject(entry) {
			entryFolders.workspace = startFolder()
		}
		server := readServer(entry, newFields(entry, entryFolders, d.entryDialect(entry), inputs), rules)
		if skip := rules.skip(entry); skip != nil {
			server.Skip, server.Launch = skip, Launch{}
		}
		servers = append(servers, server)
	}
	return servers, nil
}
