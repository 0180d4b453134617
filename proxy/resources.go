package proxy

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/prose"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/proxy/internal/request"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

const (
	overviewURI  = "api://overview"
	tagsURI      = "api://tags/"
	schemasURI   = "api://schemas/"
	markdownType = "text/markdown"
)

// resources returns the declared resources first, so that they win a clash of URIs.
func (p *Proxy) resources() []*catalog.Entry {
	entries := make([]*catalog.Entry, 0, len(p.api.Resources)+1)
	for _, resource := range p.api.Resources {
		entries = append(entries, resourceEntry(resource, func(*catalog.Request) spec.Resource { return resource }))
	}
	overview := spec.Resource{URI: overviewURI, Name: "overview", Description: "What " + p.apiName() + " offers", MIMEType: markdownType}
	return append(entries, resourceEntry(overview, func(req *catalog.Request) spec.Resource {
		return spec.Resource{URI: overviewURI, MIMEType: markdownType, Text: p.overview(p.toolsFor(req))}
	}))
}

func resourceEntry(listed spec.Resource, read func(*catalog.Request) spec.Resource) *catalog.Entry {
	listed.Text, listed.Blob = "", nil
	return &catalog.Entry{
		Name:       listed.URI,
		Definition: func() jsontext.Value { return rawjson.Marshal(listed) },
		Handle: func(_ context.Context, req *catalog.Request) (catalog.Result, error) {
			return resourceResult(read(req)), nil
		},
	}
}

func resourceResult(r spec.Resource) catalog.Result {
	out := rawjson.AppendText(rawjson.AppendText([]byte(`{"contents":[{`), "uri", r.URI), "mimeType", r.MIMEType)
	if r.Blob != nil {
		out = append(base64.StdEncoding.AppendEncode(append(out, `,"blob":"`...), r.Blob), '"')
	} else {
		out = rawjson.AppendString(append(out, `,"text":`...), r.Text)
	}
	return catalog.Result{JSON: append(out, "}]}"...)}
}

func (p *Proxy) templates() []*catalog.Entry {
	return []*catalog.Entry{
		templateEntry(tagsURI, "tag", "The operations of one tag", markdownType, p.namesFor(p.tagNames), p.tagPage),
		templateEntry(schemasURI, "schema", "One of the API's named schemas", "application/schema+json", p.namesFor(p.schemaNames),
			func(_ *catalog.Request, name string) string {
				definition, _ := p.api.Schema(name)
				return string(p.schemas.Output(definition.Schema))
			}),
	}
}

// templateEntry serves render(name) at base+name, for each of names.
func templateEntry(base, kind, description, mimeType string, names func(*catalog.Request) []string, render func(req *catalog.Request, name string) string) *catalog.Entry {
	template := base + "{name}"
	definition := rawjson.AppendText(rawjson.AppendText([]byte("{"), "uriTemplate", template), "name", kind)
	definition = append(rawjson.AppendText(rawjson.AppendText(definition, "description", description), "mimeType", mimeType), '}')
	handle := func(_ context.Context, req *catalog.Request) (catalog.Result, error) {
		name, _ := url.PathUnescape(strings.TrimPrefix(req.Name, base))
		if known := names(req); !slices.Contains(known, name) {
			return catalog.Result{}, catalog.ResourceNotFound(req.Name, "unknown %s %.200q%s", kind, name, catalog.DidYouMean(name, known))
		}
		return resourceResult(spec.Resource{URI: req.Name, MIMEType: mimeType, Text: render(req, name)}), nil
	}
	return &catalog.Entry{Name: template, Definition: catalog.Static(definition), Handle: handle, Complete: completeFrom(names)}
}

// toolsByTag has the tools without a tag under "".
func toolsByTag(tools []*tool) map[string][]*tool {
	byTag := map[string][]*tool{}
	for _, t := range tools {
		if len(t.op.Tags) == 0 {
			byTag[""] = append(byTag[""], t)
		}
		for _, tag := range t.op.Tags {
			byTag[tag] = append(byTag[tag], t)
		}
	}
	return byTag
}

func (p *Proxy) tagNames(tools []*tool) (names []string) {
	byTag := toolsByTag(tools)
	for _, tag := range p.api.Tags {
		if len(byTag[tag.Name]) > 0 {
			names = append(names, tag.Name)
		}
	}
	return names
}

func (p *Proxy) overview(tools []*tool) string {
	const maxListed = 100
	byTag := toolsByTag(tools)
	var tags strings.Builder
	for _, tag := range p.api.Tags {
		if count := len(byTag[tag.Name]); count > 0 {
			line := fmt.Sprintf("- %s (%d), at %s%s", tag.Name, count, tagsURI, request.Escape(nil, []byte(tag.Name)))
			tags.WriteString("\n" + joinNonEmpty(": ", line, shorten(firstLine(tag.Description), maxSummary)))
		}
	}
	sections := []string{joinNonEmpty(" ", "# "+p.apiName(), p.api.Version), shorten(strings.TrimSpace(p.api.Description), 4*maxDescription)}
	if tags.Len() > 0 {
		sections = append(sections, "## Tags\n"+tags.String())
	}
	if len(tools) <= maxListed {
		sections = append(sections, "## Operations", toolList(tools))
	} else if untagged := byTag[""]; len(untagged) > 0 {
		heading := fmt.Sprintf("## Operations without a tag (%d of %d)", min(len(untagged), maxListed), len(untagged))
		sections = append(sections, heading, toolList(untagged[:min(len(untagged), maxListed)]))
	}
	return joinNonEmpty("\n\n", sections...) + "\n"
}

func (p *Proxy) tagPage(req *catalog.Request, name string) string {
	tag := p.api.Tags[slices.IndexFunc(p.api.Tags, func(tag spec.Tag) bool { return tag.Name == name })]
	return joinNonEmpty("\n\n", "# "+name, strings.TrimSpace(tag.Description), toolList(toolsByTag(p.toolsFor(req))[name])) + "\n"
}

func toolList(tools []*tool) string {
	lines := make([]string, len(tools))
	for i, t := range tools {
		lines[i] = joinNonEmpty(": ", fmt.Sprintf("- %s (%s %s)", t.name, t.op.Method, t.op.Path), prose.Headline(t.op.Summary, t.op.Description))
	}
	return strings.Join(lines, "\n")
}
