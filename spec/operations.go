package spec

import (
	"cmp"
	"errors"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/http/httpguts"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// pathItem is an entry of "paths", split but not yet read.
type pathItem struct {
	key string
	// fields are the members that are not operations.
	fields     object
	operations []rawOperation
	value
}

func standardMethods() []string {
	return []string{"GET", "PUT", "POST", "DELETE", "OPTIONS", "HEAD", "PATCH", "TRACE", "QUERY"}
}

// anyMethod is the key, in upper case, of an AWS API Gateway operation that takes every method.
const anyMethod = "X-AMAZON-APIGATEWAY-ANY-METHOD"

type rawOperation struct {
	method string
	// ofAny is set if the operation is one of those that anyMethod stands for.
	ofAny  bool
	fields object
	value
}

func scanPaths(r *rawjson.Reader, at place) []pathItem {
	var items []pathItem
	for name := range r.Members() {
		if key := string(name); !strings.HasPrefix(key, "x-") {
			items = append(items, scanPathItem(r, key, at.child(key)))
		}
	}
	return items
}

func scanPathItem(r *rawjson.Reader, key string, at place) pathItem {
	item, start := pathItem{key: key}, r.Offset()
	scanOperation := func(method string, at place) {
		start := r.Offset()
		if fields := readObject(r, at); r.Err() == nil {
			item.operations = append(item.operations, rawOperation{method: method, fields: fields, value: value{at, r.Since(start)}})
		}
	}
	for key := range r.Members() {
		name := string(key)
		switch method := strings.ToUpper(name); {
		case slices.Contains(standardMethods(), method), method == anyMethod:
			scanOperation(method, at.child(name))
		case method == "ADDITIONALOPERATIONS":
			for method := range r.Members() {
				scanOperation(string(method), at.child(name).child(string(method)))
			}
		default:
			item.fields = append(item.fields, member{name, r.Value(), &at})
		}
	}
	if r.Err() == nil {
		item.value = value{at, r.Since(start)}
	}
	return item
}

func (d *document) operations(items []pathItem) []*Operation {
	var operations []*Operation
	positions := make(map[[2]string]int, len(items))
	for _, item := range d.withLinkedPaths(items) {
		if err := d.linkPathItem(&item); err != nil {
			d.skip(item.key, err)
		}
		servers := d.servers(item.fields.get("servers"))
		for _, raw := range expandAnyMethod(item.operations) {
			d.needsInlining = d.needsInlining || isMiscasedMethod(path.Base(raw.pointer))
			op, err := d.operation(item, raw)
			if err != nil {
				d.skip(raw.method+" "+item.key, err)
				continue
			}
			if op.PathServers == nil {
				op.PathServers = servers
			}
			key := [2]string{raw.method, item.key}
			if i, repeated := positions[key]; repeated {
				d.warn(op, "it is described twice, and the later description is used")
				op.Hidden = op.Hidden || operations[i].Hidden
				op.Writes = op.Writes || operations[i].Writes
				operations[i] = op
				continue
			}
			positions[key] = len(operations)
			operations = append(operations, op)
		}
	}
	return operations
}

// expandAnyMethod replaces an anyMethod by each usual method that has no operation of its own.
func expandAnyMethod(operations []rawOperation) []rawOperation {
	if !hasMethod(operations, anyMethod) {
		return operations
	}
	var all []rawOperation
	for _, op := range operations {
		if op.method != anyMethod {
			all = append(all, op)
			continue
		}
		for _, method := range []string{"GET", "POST", "PUT", "PATCH", "DELETE"} {
			if !hasMethod(operations, method) {
				op.method, op.ofAny = method, true
				all = append(all, op)
			}
		}
	}
	return all
}

func hasMethod(operations []rawOperation, method string) bool {
	return slices.ContainsFunc(operations, func(op rawOperation) bool { return op.method == method })
}

// withLinkedPaths replaces a "$ref" among the paths by the paths that it points to.
func (d *document) withLinkedPaths(items []pathItem) []pathItem {
	i := slices.IndexFunc(items, func(item pathItem) bool { return item.key == "$ref" })
	if i < 0 {
		return items
	}
	d.needsInlining = true
	target, err := (&lookup{document: d}).find(d.files.main, text(items[i].raw))
	if err != nil {
		d.skip(items[i].parent().String(), unresolved(text(items[i].raw), err))
	}
	return slices.Replace(items, i, i+1, scanPaths(rawjson.NewReader(target.raw), target.place)...)
}

// linkPathItem adds to item what its $ref points to.
func (d *document) linkPathItem(item *pathItem) error {
	l := lookup{document: d}
	for link := *item; link.fields.has("$ref"); {
		d.needsInlining = true
		ref := link.fields.text("$ref")
		target, err := l.find(link.file, ref)
		if err != nil {
			return unresolved(ref, err)
		}
		link = scanPathItem(rawjson.NewReader(target.raw), item.key, target.place)
		item.fields = slices.Concat(link.fields, item.fields)
		item.operations = withOverrides(link.operations, item.operations)
	}
	if !rawjson.IsObject(item.raw) && !item.absent() {
		return errors.New("the path item is not an object")
	}
	return nil
}

// withOverrides returns the linked operations, each replaced by the path item's own of that method, and then its others.
func withOverrides(linked, own []rawOperation) []rawOperation {
	var all []rawOperation
	for _, op := range linked {
		if i := slices.IndexFunc(own, func(other rawOperation) bool { return other.method == op.method }); i >= 0 {
			op = own[i]
			own = slices.Delete(own, i, i+1)
		}
		all = append(all, op)
	}
	return append(all, own...)
}

func (d *document) operation(item pathItem, raw rawOperation) (*Operation, error) {
	fields := raw.fields
	if fields.has("$ref") {
		d.needsInlining = true
		var err error
		raw.value, fields, err = d.dereference(raw.value)
		if err != nil {
			return nil, err
		}
	}
	if !rawjson.IsObject(raw.raw) && !raw.absent() {
		return nil, errors.New("the operation is not an object")
	}
	if !httpguts.ValidHeaderFieldName(raw.method) {
		return nil, errors.New("that is not a valid HTTP method")
	}
	key := item.key
	if raw.ofAny && key == "/$default" { // API Gateway's name for every path
		key = "/{path+}"
	}
	route, err := parseRoute(key, func() []declaredParameter {
		declared, _ := d.declaredParameters(item.fields, fields)
		return declared
	})
	if err != nil {
		return nil, err
	}
	op := &Operation{
		ID:          fields.text("operationId"),
		Method:      raw.method,
		Path:        route.path,
		Query:       route.query,
		Fragment:    route.fragment,
		Summary:     fields.text("summary"),
		Description: fields.text("description"),
		Tags:        fields.texts("tags"),
		Deprecated:  fields.flag("deprecated"),
		Servers:     d.servers(fields.get("servers")),
	}
	d.applyMarks(op, fields, item.fields)
	op.Paging = d.readPaging(op, fields)
	if raw.ofAny && op.ID != "" {
		op.ID += "_" + strings.ToLower(op.Method)
	}
	if op.Summary == "" && op.Description == "" {
		op.Summary, op.Description = item.fields.text("summary"), item.fields.text("description")
	}
	if route.origin != "" {
		op.PathServers = []Server{{URL: route.origin}}
	}
	op.detail = sync.OnceValue(func() *Detail {
		d.reading.Lock()
		defer d.reading.Unlock()
		declared, unread := d.declaredParameters(item.fields, fields)
		detail := d.detail(op, route, declared, fields)
		detail.Incomplete = lacksParameters(route, declared, unread)
		if raw.ofAny && op.Method == http.MethodGet {
			detail.Body = nil
		}
		return detail
	})
	return op, nil
}

func (d *document) detail(op *Operation, route route, declared []declaredParameter, fields object) *Detail {
	inherited := func(name string) object {
		if fields.has(name) {
			return fields
		}
		return d.defaults
	}
	return &Detail{
		Parameters: d.placeParameters(op, route, declared),
		Body:       cmp.Or(d.requestBody(fields.get("requestBody")), d.swaggerBody(op, declared, inherited("consumes").texts("consumes"))),
		Responses:  d.successMedia(fields.get("responses"), inherited("produces").texts("produces")),
		Security:   d.requirements(inherited("security").get("security")),
	}
}
