// Package docpage reads where the OpenAPI document is from a page that shows it, such as Swagger UI,
// Redoc or Scalar. It runs no script: it looks for the settings that those viewers take.
package docpage

import (
	"bytes"
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// Links is what a page, a script or a config file points to. The URLs are as written, and may be relative.
type Links struct {
	// Base is what they are relative to, if the page has a base element.
	Base      string
	Documents []string
	// Configs are files of settings, whose documents replace those of the page.
	Configs []string
	// Scripts are those that start a viewer.
	Scripts []string
	// Embedded is a document that the page holds itself, or nil.
	Embedded []byte
}

var (
	viewer = regexp.MustCompile(`(?i)swagger-?ui|redoc|scalar|createApiReference`)
	// A setting is url: "...", "url":"..." or url = '...'. Redoc also takes the URL as an argument.
	setting  = regexp.MustCompile("(?:\\b(url|specUrl|configUrl)[\"']?\\s*[:=]|\\bRedoc\\.init\\()\\s*[\"'`]([^\"'`\\s]+)[\"'`]")
	embedded = regexp.MustCompile(`(?:"swaggerDoc"\s*:|\bspec"?\s*:|__redoc_state\s*=)\s*\{`)
)

// ReadPage reads an HTML page.
func ReadPage(page []byte) Links {
	var links Links
	tokens := html.NewTokenizer(bytes.NewReader(page))
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		if kind != html.StartTagToken && kind != html.SelfClosingTagToken {
			continue
		}
		tag := tokens.Token()
		links.readAttributes(tag)
		if tag.Data != "script" || tokens.Next() != html.TextToken {
			continue
		}
		script := bytes.TrimSpace(tokens.Text())
		if isDocument(script) {
			links.Embedded = bytes.Clone(script)
		} else if viewer.Match(script) {
			links.ReadScript(script)
		}
	}
	if !viewer.Match(page) {
		links.Scripts = nil
	}
	return links
}

func (l *Links) readAttributes(tag html.Token) {
	attributes := map[string]string{}
	for _, attribute := range tag.Attr {
		attributes[attribute.Key] = attribute.Val
	}
	names := []string{"spec-url", "apidescriptionurl"}
	switch {
	case attributes["id"] == "api-reference", attributes["id"] == "swagger-ui":
		names = append(names, "data-url", "data-source")
		l.ReadScript([]byte(attributes["data-configuration"]))
	case tag.Data == "base":
		l.Base = cmp.Or(l.Base, strings.TrimSpace(attributes["href"]))
	case attributes["rel"] == "service-desc":
		names = append(names, "href")
	case tag.Data == "script":
		address, _, _ := strings.Cut(attributes["src"], "?")
		if slices.Contains([]string{"swagger-initializer.js", "swagger-ui-init.js", "index.js"}, path.Base(address)) {
			l.Scripts = append(l.Scripts, attributes["src"])
		}
	}
	for _, name := range names {
		if link := strings.TrimSpace(attributes[name]); link != "" {
			l.Documents = append(l.Documents, link)
		}
	}
}

// ReadScript adds the links in a script that starts a viewer, or in a viewer's settings as JSON.
func (l *Links) ReadScript(script []byte) {
	for _, at := range embedded.FindAllIndex(script, maxEmbedded) {
		value := rawjson.NewReader(script[at[1]-1:]).Value()
		for _, candidate := range [][]byte{value, rawjson.Get(value, "spec", "data")} {
			if isDocument(candidate) {
				l.Embedded = bytes.Clone(candidate)
				return // The other URLs in the script are the document's own.
			}
		}
	}
	for _, match := range setting.FindAllSubmatch(script, -1) {
		link := unescape(match[2])
		// The template of Swagger UI names a sample, and many sites leave that in.
		if strings.Contains(link, "${") || strings.Contains(link, "//petstore.swagger.io/") {
			continue
		}
		if string(match[1]) == "configUrl" {
			l.Configs = append(l.Configs, link)
		} else {
			l.Documents = append(l.Documents, link)
		}
	}
}

// maxEmbedded bounds the objects of one script that are tried as a document.
const maxEmbedded = 8

func isDocument(value []byte) bool {
	return rawjson.Get(value, "paths") != nil && rawjson.Check(value) == nil
}

// unescape decodes the escapes, such as \/ and \u002D, that templates put in a string.
func unescape(literal []byte) string {
	quoted := slices.Concat([]byte(`"`), literal, []byte(`"`))
	if rawjson.Check(quoted) != nil {
		return string(literal)
	}
	return rawjson.String(quoted)
}
