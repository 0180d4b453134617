package request

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/http/httpguts"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/proxy/internal/mediatype"
	"github.com/duckfly-mcp/duckfly-mcp/spec"
)

// prepare returns a parameter's value as it is to be written.
func (s *slot) prepare(p *spec.Parameter, value jsontext.Value) jsontext.Value {
	value = withWholeNumbers(value, s.tree)
	if isJSONParameter(p) {
		return asJSONText(value)
	}
	return value
}

func isJSONParameter(p *spec.Parameter) bool {
	return p.ContentType != "" && mediatype.IsJSON(mediatype.Essence(p.ContentType))
}

// addParameter writes any parameter but those of the path.
func (r *Request) addParameter(a *argument, f *field, value jsontext.Value) error {
	switch a.param.In {
	case spec.InQuery:
		r.Query = f.appendTo(r.Query, value)
	case spec.InQueryString:
		return r.addQueryString(a, value)
	case spec.InCookie:
		return r.addCookie(a, f, value)
	case spec.InHeader:
		return r.addHeader(a, f, value)
	}
	return nil
}

func (r *Request) addQueryString(a *argument, value jsontext.Value) error {
	if mediatype.Essence(a.param.ContentType) != mediatype.Form {
		r.Query = appendList(r.Query, "&", Escape(nil, plainText(value)))
		return nil
	}
	form := media{Media: spec.Media{PartEncodings: spec.PartEncodings{Encoding: a.param.Encoding}}}
	var err error
	r.Query, err = form.appendForm(r.Query, a.name, value)
	return err
}

func (r *Request) addCookie(a *argument, f *field, value jsontext.Value) error {
	before := len(r.Cookie)
	r.Cookie = f.appendTo(r.Cookie, value)
	unescaped := a.param.Style == spec.StyleCookie
	if !httpguts.ValidHeaderFieldValue(string(r.Cookie[before:])) || unescaped && bytes.IndexByte(plainText(value), ';') >= 0 {
		return fmt.Errorf("%s has a semicolon, line break or control character, which a cookie cannot hold", a.name)
	}
	return nil
}

func (r *Request) addHeader(a *argument, f *field, value jsontext.Value) error {
	switch text := string(f.append(nil, value)); {
	case !httpguts.ValidHeaderFieldValue(text):
		return fmt.Errorf("%s has a line break or control character, which a header cannot hold", a.name)
	case isHeader(a.param, "Cookie"):
		r.Cookie = appendList(r.Cookie, "; ", []byte(text))
	case text != "" || rawjson.IsString(value):
		r.Header = append(r.Header, Header{a.param.Name, text})
	}
	return nil
}

// appendList appends item to a list, after a separator if neither is empty.
func appendList(list []byte, separator string, item []byte) []byte {
	if len(list) > 0 && len(item) > 0 {
		list = append(list, separator...)
	}
	return append(list, item...)
}

// choosesNames reports whether a value may be written under a name other than its parameter's.
func choosesNames(p *spec.Parameter, value jsontext.Value) bool {
	return rawjson.IsObject(value) || p.In == spec.InQueryString || isHeader(p, "Cookie") || strings.Contains(p.Name, "[")
}

// checkOverrides refuses the pairs of an exploded object that would pass for a configured value.
func (b *Builder) checkOverrides(r *Request) error {
	for _, name := range PairNames(string(r.Query), "&") {
		base, _, _ := strings.Cut(name, "[")
		if b.Configured(spec.InQuery, name) || b.Configured(spec.InQuery, base) || slices.Contains(b.fixedNames, name) {
			return fmt.Errorf("the server sets the query parameter %.100q, so leave it out", name)
		}
	}
	for _, name := range PairNames(string(r.Cookie), ";") {
		if b.Configured(spec.InCookie, name) {
			return fmt.Errorf("the server sets the cookie %.100q, so leave it out", name)
		}
	}
	return nil
}
