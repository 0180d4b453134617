package spec

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/fetch"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// document is a live OpenAPI document, and what has been read of it.
type document struct {
	warnings
	files   *fileSet
	root    object
	swagger bool
	// defaults are the members of root that operations inherit.
	defaults object
	// hostParameters names the variables of an x-ms-parameterized-host.
	hostParameters []string
	// schemeNames holds the security schemes that are defined.
	schemeNames map[string]bool
	// needsInlining is set if the paths, a path item or an operation is a reference, or a method is in capitals.
	needsInlining bool

	// reading guards the caches, once the document is loaded.
	reading     sync.Mutex
	children    map[place]map[string]jsontext.Value
	definitions map[place]*Definition
	targets     map[reference]value
	parameters  map[reference]declaredParameter
	bodies      map[reference]*Body
	responses   map[reference][]Media
	// boundDefinitions is by ID, and dynamic says which schemas reach a $dynamicRef.
	boundDefinitions map[string]*Definition
	dynamic          map[place]bool

	components func() *components
}

// reference is the text of a reference, and the file it stands in.
type reference struct {
	file *file
	text string
}

func read(ctx context.Context, data []byte, files *fileSet) (*API, error) {
	text, damagedLine := fetch.Text(data)
	converted, err := toJSON(text)
	if err != nil {
		return nil, nameGraphQL(text, err)
	}
	files.main.damagedLine = max(files.main.damagedLine, damagedLine)
	files.main.raw = bytes.TrimSpace(converted)
	d := &document{
		files:       files,
		schemeNames: map[string]bool{},
		children:    map[place]map[string]jsontext.Value{},
		definitions: map[place]*Definition{},
		targets:     map[reference]value{},
		parameters:  map[reference]declaredParameter{},
		bodies:      map[reference]*Body{},
		responses:   map[reference][]Media{},

		boundDefinitions: map[string]*Definition{},
		dynamic:          map[place]bool{},
	}
	d.components = sync.OnceValue(d.readComponents)
	items, err := d.scan(converted)
	if err != nil {
		return nil, fetch.PlaceJSONError(converted, err)
	}
	d.swagger, err = recognize(d.root)
	if err != nil {
		return nil, nameGraphQL(text, err)
	}
	files.setSelf(files.main, d.root.text("$self"))
	if err := files.readLinked(ctx); err != nil {
		return nil, err
	}
	d.warnOfDamage("", files.main.damagedLine)
	for _, key := range slices.Sorted(maps.Keys(files.byURL)) {
		d.warnOfDamage(files.byURL[key].name, files.byURL[key].damagedLine)
	}
	return d.build(items), nil
}

func (d *document) warnOfDamage(fileName string, line int) {
	if line > 0 {
		where := strings.TrimSpace(fileName + " line " + strconv.Itoa(line))
		d.add(Warning{Where: where, Message: "it is not valid UTF-8, so characters were lost; save the document as UTF-8"})
	}
}

// scan is the one pass over the main file. It checks the syntax, and notes
// where the operations and the sections of components are.
func (d *document) scan(data []byte) ([]pathItem, error) {
	var items []pathItem
	top := place{file: d.files.main}
	r := rawjson.NewReader(data)
	for key := range r.Members() {
		name, start := string(key), r.Offset()
		switch name {
		case "paths", "x-ms-paths":
			items = append(items, scanPaths(r, top.child(name))...)
		case "components":
			d.children[top.child(name)] = readObject(r, top.child(name)).byName()
		default:
			r.Value()
		}
		if r.Err() == nil {
			d.root = append(d.root, member{name, r.Since(start), &top})
		}
	}
	d.children[top] = d.root.byName()
	return items, r.Finish()
}

func (d *document) build(items []pathItem) *API {
	for _, name := range []string{"consumes", "produces", "security"} {
		if m, found := d.root.find(name); found {
			d.defaults = append(d.defaults, m)
		}
	}
	if mark, found := d.documentMark(); found {
		d.defaults = append(d.defaults, mark)
	}
	info := d.open(d.root.get("info"))
	api := &API{
		Title:           info.text("title"),
		Version:         info.text("version"),
		Description:     info.text("description"),
		Servers:         d.documentServers(),
		SecuritySchemes: d.securitySchemes(),
		Prompts:         d.prompts(),
		Resources:       d.resources(),
		Operations:      d.operations(items),
		files:           d.files.localPaths(),
		source:          d,
		warnings:        &d.warnings,
	}
	if len(api.Operations) == 0 {
		d.add(Warning{Where: "#/paths", Message: "the document has no operations to call"})
	}
	api.Tags = d.tags(api.Operations)
	return api
}

func (d *document) tags(operations []*Operation) []Tag {
	var tags []Tag
	seen := map[string]bool{"": true}
	add := func(name, description string) {
		if !seen[name] {
			seen[name] = true
			tags = append(tags, Tag{Name: name, Description: description})
		}
	}
	for element := range d.follow(d.root.get("tags")).elements() {
		tag := d.open(element)
		add(tag.text("name"), tag.text("description"))
	}
	for _, op := range operations {
		for _, name := range op.Tags {
			add(name, "")
		}
	}
	return tags
}
