package spec

import (
	"cmp"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/spec/internal/mark"
)

// This file writes the model out as OpenAPI 3, so that an overlay can change an API that has no
// document. Reading the result gives the same model, so a new field of the model needs a line here.

// otherSchemas is the section for schemas that are referred to but are not components.
const otherSchemas = "x-schemas"

func (a *API) export() []byte {
	places := newSchemaPlaces(a)
	c := newCollector(a)
	c.refer = places.reference
	c.collect()
	components, others := places.sections(c.definitions)
	var schemes jsonObject
	for _, scheme := range a.SecuritySchemes {
		schemes = schemes.object(scheme.Name, exportScheme(scheme))
	}
	security := commonSecurity(c.details)
	return jsonObject{}.
		text("openapi", "3.2.0").
		raw("info", jsonObject{}.text("title", a.Title).text("version", a.Version).text("description", a.Description).close()).
		raw("servers", marshalList(a.Servers)).
		raw("tags", marshalList(a.Tags)).
		raw("security", exportList(security, exportRequirement)).
		raw("paths", exportPaths(a.Operations, c.details, security).close()).
		raw("components", jsonObject{}.object("schemas", components).object("securitySchemes", schemes).close()).
		object(otherSchemas, others).
		raw("x-mcp-prompts", marshalList(a.Prompts)).
		raw("x-mcp-resources", marshalList(a.Resources)).
		close()
}

// schemaPlaces decides where each schema stands in the exported document. A schema keeps its name.
type schemaPlaces struct {
	components, others []*Definition
	parents            map[*Definition]string
}

func newSchemaPlaces(a *API) *schemaPlaces {
	p := &schemaPlaces{parents: map[*Definition]string{}}
	for _, name := range a.SchemaNames() {
		if definition, found := a.Schema(name); found {
			p.components = append(p.components, definition)
			p.parents[definition] = "/components/schemas"
		}
	}
	return p
}

func (p *schemaPlaces) reference(definition *Definition) string {
	if p.parents[definition] == "" {
		p.parents[definition] = "/" + otherSchemas + "/" + strconv.Itoa(len(p.others))
		p.others = append(p.others, definition)
	}
	pointer := place{pointer: p.parents[definition]}.child(definition.Name).pointer
	return "#" + (&url.URL{Fragment: pointer}).EscapedFragment()
}

func (p *schemaPlaces) sections(byID map[string]jsontext.Value) (components, others jsonObject) {
	for _, definition := range p.components {
		components = components.schema(definition.Name, byID[definition.ID])
	}
	for i, definition := range p.others {
		others = others.object(strconv.Itoa(i), jsonObject{}.schema(definition.Name, byID[definition.ID]))
	}
	return components, others
}

func exportScheme(s SecurityScheme) jsonObject {
	flows := jsonObject{}.object("clientCredentials", jsonObject{}.text("tokenUrl", s.TokenURL)).
		object("authorizationCode", exportFlow(s.Flows.AuthorizationCode, "authorizationUrl")).
		object("deviceAuthorization", exportFlow(s.Flows.Device, "deviceAuthorizationUrl")).
		object("password", exportFlow(s.Flows.Password, "authorizationUrl"))
	metadataField := "oauth2MetadataUrl"
	if s.Type == SchemeOpenID {
		metadataField = "openIdConnectUrl"
	}
	return jsonObject{}.text("type", string(s.Type)).text("description", s.Description).
		text("in", string(s.In)).text("name", s.Parameter).text("scheme", s.HTTPScheme).
		object("flows", flows).text(metadataField, s.MetadataURL)
}

func exportFlow(flow *OAuthFlow, authorizationField string) jsonObject {
	if flow == nil {
		return jsonObject{}
	}
	var scopes jsonObject
	for _, scope := range flow.Scopes {
		scopes = scopes.raw(scope, []byte(`""`))
	}
	return jsonObject{}.text(authorizationField, flow.AuthorizationURL).text("tokenUrl", flow.TokenURL).
		text("refreshUrl", flow.RefreshURL).object("scopes", scopes)
}

// commonSecurity returns the requirements of every operation that has any, if they are all the same.
func commonSecurity(details []*Detail) []Requirement {
	var common []Requirement
	for _, detail := range details {
		if len(common) == 0 {
			common = detail.Security
		} else if len(detail.Security) > 0 && !reflect.DeepEqual(common, detail.Security) {
			return nil
		}
	}
	return common
}

func exportRequirement(requirement Requirement) (o jsonObject) {
	for _, use := range requirement {
		o = o.raw(use.Scheme, rawjson.Marshal(use.Scopes))
	}
	return o
}

// exportPaths keeps the order of the operations, so it repeats a key whose operations lie apart.
func exportPaths(operations []*Operation, details []*Detail, security []Requirement) (paths jsonObject) {
	keys := pathKeys(operations)
	var item jsonObject
	for i, op := range operations {
		exported := exportOperation(op, details[i], security).close()
		if slices.Contains(standardMethods(), op.Method) {
			item = item.raw(strings.ToLower(op.Method), exported)
		} else {
			item = item.object("additionalOperations", jsonObject{}.raw(op.Method, exported))
		}
		if next := i + 1; next == len(keys) || keys[next] != keys[i] || !slices.Equal(operations[next].PathServers, op.PathServers) {
			paths = paths.object(keys[i], item.raw("servers", marshalList(op.PathServers)))
			item = jsonObject{}
		}
	}
	return paths
}

// pathKeys returns each operation's key. Two keys of a document, such as /a{?x} and /a, can give one
// path. Spaces at the end, which the reader drops, then keep their operations apart.
func pathKeys(operations []*Operation) []string {
	keys := make([]string, len(operations))
	seen := map[string]int{}
	for i, op := range operations {
		name := op.String()
		keys[i] = strings.TrimPrefix(name, op.Method+" ") + strings.Repeat(" ", seen[name])
		seen[name]++
	}
	return keys
}

func exportOperation(op *Operation, detail *Detail, inherited []Requirement) jsonObject {
	o := jsonObject{}.text("operationId", op.ID).text("summary", op.Summary).text("description", op.Description).
		raw("tags", marshalList(op.Tags)).flag("deprecated", op.Deprecated).raw("servers", marshalList(op.Servers))
	if op.Hidden {
		o = o.boolean(mark.Served, false)
	}
	if op.ReadOnly || op.Writes {
		o = o.boolean(mark.ReadOnly, !op.Writes)
	}
	if op.Paging != nil {
		o = o.raw(pagingMark, rawjson.Marshal(op.Paging))
	}
	parameters := detail.Parameters
	if detail.Incomplete {
		parameters = append(slices.Clip(parameters), Parameter{Description: "The source has a parameter that could not be read."})
	}
	o = o.raw("parameters", exportList(parameters, exportParameter))
	if body := detail.Body; body != nil {
		o = o.object("requestBody", jsonObject{}.text("description", body.Description).flag("required", body.Required).object("content", exportContent(body.Media)))
	}
	o = o.object("responses", jsonObject{}.object("200", jsonObject{}.object("content", exportContent(detail.Responses))))
	switch {
	case len(inherited) == 0:
		return o.raw("security", exportList(detail.Security, exportRequirement))
	case len(detail.Security) == 0:
		return o.raw("security", []byte("[]"))
	default:
		return o
	}
}

func exportParameter(p Parameter) jsonObject {
	o := jsonObject{}.text("name", p.Name).text("in", string(p.In)).text("description", p.Description).
		flag("required", p.Required).flag("deprecated", p.Deprecated).flag("allowEmptyValue", p.AllowEmpty).
		flag("allowReserved", p.AllowReserved).flag("x-multi-segment", p.MultiSegment).style(p.Style, p.Explode, p.In)
	if p.ContentType == "" {
		return o.schema("schema", p.Schema.Raw)
	}
	return o.object("content", exportContent([]Media{{Type: p.ContentType, Schema: p.Schema, PartEncodings: PartEncodings{Encoding: p.Encoding}}}))
}

// style uses Swagger's words for a style that OpenAPI 3 lacks in that location.
func (o jsonObject) style(style Style, explode bool, in Location) jsonObject {
	if slices.Contains(stylesIn(in), style) {
		return o.text("style", string(style)).boolean("explode", explode)
	}
	formats := map[Style]string{StyleSpaceDelimited: "ssv", StyleTabDelimited: "tsv", StylePipeDelimited: "pipes"}
	return o.text("collectionFormat", formats[style])
}

func exportContent(all []Media) (content jsonObject) {
	for _, media := range all {
		content = content.raw(cmp.Or(media.Type, typeJSON), jsonObject{}.schema("schema", media.Schema.Raw).parts(media.PartEncodings).close())
	}
	return content
}

func (o jsonObject) parts(parts PartEncodings) jsonObject {
	var byName jsonObject
	for _, name := range slices.Sorted(maps.Keys(parts.Encoding)) {
		byName = byName.raw(name, exportEncoding(parts.Encoding[name]).close())
	}
	o = o.object("encoding", byName).raw("prefixEncoding", exportList(parts.PrefixEncoding, exportEncoding))
	if parts.ItemEncoding != nil {
		o = o.raw("itemEncoding", exportEncoding(*parts.ItemEncoding).close())
	}
	return o
}

func exportEncoding(e Encoding) jsonObject {
	return jsonObject{}.text("contentType", e.ContentType).flag("allowReserved", e.AllowReserved).style(e.Style, e.Explode, InQuery).parts(e.PartEncodings)
}
