package snapshot

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/http/httpguts"

	"github.com/duckfly-mcp/duckfly-mcp/internal/fetch"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

const howToRepair = "restore it, or make it again from its source"

// ErrDocument reports an OpenAPI document where a snapshot was expected.
var ErrDocument = errors.New("it is an OpenAPI document, not a snapshot")

// decoder holds a snapshot's parts after one pass. Most are decoded only when used.
type decoder struct {
	top        map[string]jsontext.Value
	operations []*spec.Operation
	details    []jsontext.Value
	schemas    map[string]jsontext.Value
	parameters table[spec.Parameter]
	bodies     table[*spec.Body]
	responses  table[spec.Media]
	// damage is the first thing found that is valid JSON but no part of a snapshot.
	damage error
}

// Decode opens a snapshot. The API keeps data, which must not change afterwards.
func Decode(data []byte) (*spec.API, error) {
	text, damagedLine := fetch.Text(data)
	d := decoder{top: map[string]jsontext.Value{}, schemas: map[string]jsontext.Value{}}
	err := d.scan(text)
	if d.top["formatVersion"] == nil && (err == nil || !bytes.Contains(text, []byte(`"formatVersion"`))) {
		return nil, notSnapshot(text)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; %s", fetch.PlaceJSONError(text, err), howToRepair)
	}
	switch version, _ := strconv.ParseFloat(string(d.top["formatVersion"]), 64); {
	case version > FormatVersion:
		return nil, fmt.Errorf("it has formatVersion %v, and this program reads up to %d; upgrade duckfly-mcp", version, FormatVersion)
	case version < 1:
		return nil, fmt.Errorf("its formatVersion is %.20s, which is not a version; %s", d.top["formatVersion"], howToRepair)
	case damagedLine > 0:
		return nil, fmt.Errorf("line %d is not valid UTF-8; %s", damagedLine, howToRepair)
	}
	api := &spec.API{Operations: d.operations}
	stored := spec.Stored{Detail: d.detail, Schemas: d.storedSchemas}
	if d.top["api"] == nil || d.top["operations"].Kind() != '[' {
		d.damage = errors.New(`it lacks "api" or "operations"`)
	}
	d.decode(d.top["api"], api)
	d.decode(d.top["warnings"], &stored.Warnings)
	if d.damage != nil {
		return nil, fmt.Errorf("it is damaged: %w; %s", d.damage, howToRepair)
	}
	api.Restore(stored)
	return api, nil
}

func notSnapshot(text []byte) error {
	if len(bytes.TrimSpace(text)) == 0 {
		return errors.New("it is empty; " + howToRepair)
	}
	if _, err := spec.Parse(text); err == nil {
		return ErrDocument
	}
	return errors.New(`it is not a snapshot, which is JSON with a "formatVersion"`)
}

func (d *decoder) scan(text []byte) error {
	r := rawjson.NewReader(text)
	for key := range r.Members() {
		name, start := string(key), r.Offset()
		switch name {
		case "operations":
			for range r.Elements() {
				d.scanOperation(r)
			}
		case "schemas":
			for id := range r.Members() {
				d.schemas[string(id)] = nil
				if raw := r.Value(); !rawjson.IsAbsent(raw) {
					d.schemas[string(id)] = raw
				}
			}
		case "parameters":
			d.parameters = scanTable[spec.Parameter](r)
		case "bodies":
			d.bodies = scanTable[*spec.Body](r)
		case "responses":
			d.responses = scanTable[spec.Media](r)
		default:
			r.Value()
		}
		if r.Err() == nil {
			d.top[name] = r.Since(start)
		}
	}
	return r.Finish()
}

// scanOperation reads the fields by hand, since start-up waits for it.
func (d *decoder) scanOperation(r *rawjson.Reader) {
	op := &spec.Operation{}
	var detail jsontext.Value
	for name := range r.Members() {
		switch raw := r.Value(); string(name) {
		case "id":
			op.ID = rawjson.String(raw)
		case "method":
			op.Method = rawjson.String(raw)
		case "path":
			op.Path = rawjson.String(raw)
		case "query":
			op.Query = rawjson.String(raw)
		case "fragment":
			op.Fragment = rawjson.String(raw)
		case "summary":
			op.Summary = rawjson.String(raw)
		case "description":
			op.Description = rawjson.String(raw)
		case "tags":
			for tag := range rawjson.Elements(raw) {
				op.Tags = append(op.Tags, rawjson.String(tag))
			}
		case "deprecated":
			op.Deprecated = rawjson.IsTrue(raw)
		case "readOnly":
			op.ReadOnly = rawjson.IsTrue(raw)
		case "writes":
			op.Writes = string(raw) != "false"
		case "hidden":
			op.Hidden = string(raw) != "false"
		case "paging":
			d.decode(raw, &op.Paging)
		case "servers":
			d.decode(raw, &op.Servers)
		case "pathServers":
			d.decode(raw, &op.PathServers)
		case "detail":
			detail = raw
		}
	}
	if d.damage == nil && (!httpguts.ValidHeaderFieldName(op.Method) || !strings.HasPrefix(op.Path, "/") || !rawjson.IsObject(detail)) {
		d.damage = fmt.Errorf("operation %d lacks a valid method, a path or its detail", len(d.operations)+1)
	}
	d.operations, d.details = append(d.operations, op), append(d.details, detail)
}

func (d *decoder) decode(raw jsontext.Value, into any) {
	if raw != nil && d.damage == nil {
		d.damage = json.Unmarshal(raw, into, asWritten())
	}
}

func (d *decoder) detail(operation int) (*spec.Detail, error) {
	stored, err := decodePart[storedDetail](d.details[operation])
	if err != nil {
		return nil, err
	}
	detail := &spec.Detail{Security: stored.Security, Incomplete: stored.Incomplete}
	detail.Parameters, err = d.parameters.getAll(stored.Parameters)
	if err != nil {
		return nil, err
	}
	detail.Responses, err = d.responses.getAll(stored.Responses)
	if err != nil || stored.Body == nil {
		return detail, err
	}
	detail.Body, err = d.bodies.get(stored.Body)
	if detail.Body != nil && len(detail.Body.Media) == 0 {
		return nil, errors.New("its body has no media type")
	}
	return detail, err
}

func (d *decoder) storedSchemas() spec.StoredSchemas {
	schemas := spec.StoredSchemas{ByID: d.schemas}
	for name, id := range rawjson.Members(d.top["components"]) {
		schemas.Components = append(schemas.Components, spec.Component{Name: name, ID: rawjson.String(id)})
	}
	return schemas
}
