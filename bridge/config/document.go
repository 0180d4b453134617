package config

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/duckfly-mcp/duckfly-mcp/internal/jsonc"
)

// document is a parsed config file.
type document struct {
	path    string // absolute
	text    []byte
	root    member
	dialect dialect
	// projects are those of Claude Code's projects that apply where the bridge was started.
	projects object
	// entries are the servers of every section. Of two with one name, the later is here.
	entries object
	// replaced are the earlier of such two.
	replaced object
}

// parseDocument parses the text of the config file at path, and finds its servers.
func parseDocument(path string, text []byte) (*document, error) {
	if isTOML(path) {
		root, err := parseTOML(text)
		if err != nil {
			return nil, err
		}
		entries := root.members().last(codexSection).members()
		sortAsWritten(entries, text)
		return &document{path: path, root: root, dialect: dialectCodex, entries: entries}, nil
	}
	root, err := jsonc.Parse(text)
	switch {
	case errors.Is(err, jsonc.ErrEmpty):
		return nil, fmt.Errorf(`%w; start with {"mcpServers": {}}`, err)
	case err != nil && bytes.Contains(text, []byte("["+codexSection)):
		return nil, fmt.Errorf("%w; if the file is TOML, end its name with .toml", err)
	case err != nil:
		return nil, err
	}
	doc := &document{path: path, text: text, root: member{value: root}}
	doc.dialect = dialectOf(path, doc.root.members())
	return doc, doc.findEntries()
}

func (d *document) findEntries() error {
	projects := d.root.members().last("projects")
	if projects.kind() == '{' {
		d.projects = claudeProjects(projects, claudeFolders(startFolder()))
	}
	sections := d.sections()
	switch {
	case len(sections) == 0 && projects.kind() == '{':
		return fmt.Errorf(`no "mcpServers" at the top level, and none in "projects" for %s; start the bridge in the project's folder`, startFolder())
	case len(sections) == 0:
		return errors.New(`no "mcpServers", "servers" or "context_servers" at the top level; write {"mcpServers": {"NAME": {"command": "..."}}}`)
	}
	places := map[string]int{}
	for _, section := range sections {
		if section.kind() != '{' {
			return d.errorAt(section, fmt.Sprintf("%q must be an object with a member for each server", section.name))
		}
		for _, entry := range section.members() {
			if section.name == "mcp" && isOpencodeSetting(entry) {
				continue
			}
			if place, seen := places[entry.name]; seen {
				d.replaced = append(d.replaced, d.entries[place])
				d.entries[place] = entry
				continue
			}
			places[entry.name] = len(d.entries)
			d.entries = append(d.entries, entry)
		}
	}
	return nil
}

// sections returns the members that hold servers, in each client's layout.
func (d *document) sections() object {
	top := d.root.members()
	mcp := top.last("mcp")
	nested := mcp.members().last("servers")
	if d.dialect == dialectOpencode {
		if isOpencodeSetting(nested) {
			return object{nested, mcp}
		}
		return object{mcp}
	}
	sections := append(object{nested}, topSections(top)...)
	for _, project := range d.projects {
		sections = append(sections, project.members().last("mcpServers"))
	}
	return slices.DeleteFunc(sections, isAbsent)
}

func topSections(top object) object {
	return slices.DeleteFunc(object{top.last("contextServers"), top.last("servers"), top.last("mcpServers")}, isAbsent)
}

func isAbsent(m member) bool { return m.kind() == 0 }

// inputs returns VS Code's inputs that have a default, by id.
func (d *document) inputs() map[string]object {
	inputs := map[string]object{}
	top := d.root.members()
	for _, list := range slices.Concat(top.last("mcp").members().all("inputs"), top.all("inputs")) {
		for _, input := range list.elements() {
			if fields := input.members(); fields.last("default").kind() == '"' {
				inputs[fields.last("id").literal()] = fields
			}
		}
	}
	return inputs
}

// entry returns the server of that name.
func (d *document) entry(name string) (member, error) {
	i := slices.IndexFunc(d.entries, func(m member) bool { return m.name == name })
	switch {
	case i < 0:
		return member{}, fmt.Errorf("%w: %q", errUnknownServer, name)
	case d.entries[i].kind() != '{':
		return member{}, d.errorAt(d.entries[i], fmt.Sprintf("server %q must be an object", name))
	}
	return d.entries[i], nil
}

// errorAt reports a problem with a member's value.
func (d *document) errorAt(m member, problem string) error {
	if d.dialect == dialectCodex {
		return errors.New(problem)
	}
	return jsonc.ErrorAt(d.text, m.value.StartOffset, problem)
}
