package request

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/proxy/internal/toolschema"
)

const nilAttributes = ` xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:nil="true"`

// xmlWriter writes one document.
type xmlWriter struct {
	out []byte
	// members holds those of each object that is open.
	members []xmlValue
	texts   textReader
}

func (w *xmlWriter) raw(text string) { w.out = append(w.out, text...) }

func (w *xmlWriter) element(v xmlValue) error {
	items := itemName(v, len(w.out) == 0)
	w.raw("<")
	name, err := w.name(v)
	if err != nil {
		return err
	}
	if v.tree != nil {
		if err := w.attributes(v, items); err != nil {
			return err
		}
	}
	if rawjson.IsAbsent(v.value) {
		w.raw(nilAttributes + "/>")
		return nil
	}
	w.raw(">")
	if isStructured(v.value) {
		err = w.eachNode(v, items, w.child)
	} else {
		err = w.text(v)
	}
	w.out = append(append(append(w.out, "</"...), name...), '>')
	if err == nil && len(w.out) > MaxBytes {
		return errTooLong
	}
	return err
}

// itemName returns what the items of an element are called, unless their schema names them.
func itemName(element xmlValue, isRoot bool) []byte {
	name := element.keywords().Name
	if item := element.tree.Item(0); isRoot && item != nil { // a list at the root has no property to be named after
		name = cmp.Or(item.Component, name)
	}
	if name == "" || element.value[0] != '[' {
		return element.name
	}
	return []byte(name)
}

// eachNode visits the nodes that stand directly inside v, with each of type "none" replaced by its own.
func (w *xmlWriter) eachNode(v xmlValue, itemName []byte, visit func(xmlValue) error) (err error) {
	visitOrOpen := func(child xmlValue) error {
		if child.node() == toolschema.XMLNone && isStructured(child.value) {
			return w.eachNode(child, child.name, visit)
		}
		return visit(child)
	}
	start := len(w.members)
	w.members = v.appendMembers(w.members)
	for i, end := start, len(w.members); i < end && err == nil; i++ {
		err = visitOrOpen(w.members[i])
	}
	w.members = w.members[:start]
	index := 0
	for item := range rawjson.Elements(v.value) {
		if err := visitOrOpen(xmlValue{name: itemName, tree: v.tree.Item(index), value: item}); err != nil {
			return err
		}
		index++
	}
	return err
}

func (w *xmlWriter) child(v xmlValue) error {
	switch v.node() {
	case toolschema.XMLAttribute:
		return nil
	case toolschema.XMLText, toolschema.XMLNone:
		return w.text(v)
	case toolschema.XMLCData:
		text, err := w.textOf(v)
		w.raw("<![CDATA[")
		w.out = append(w.out, bytes.ReplaceAll(text, []byte("]]>"), []byte("]]]]><![CDATA[>"))...)
		w.raw("]]>")
		return err
	}
	return w.element(v)
}

// name writes the qualified name of an element or an attribute, and returns it.
func (w *xmlWriter) name(v xmlValue) ([]byte, error) {
	start := len(w.out)
	if v.tree != nil && v.tree.XML.Prefix != "" {
		w.raw(v.tree.XML.Prefix)
		w.raw(":")
	}
	if v.tree != nil && v.tree.XML.Name != "" {
		w.raw(v.tree.XML.Name)
	} else {
		w.out = append(w.out, v.name...)
	}
	name := w.out[start:]
	if !isXMLName(name) {
		return nil, fmt.Errorf("%.100q is not a valid name for an element or attribute", name)
	}
	return name, nil
}

func isXMLName(name []byte) bool {
	for i, r := range string(name) {
		starts := unicode.IsLetter(r) || r == '_'
		if !starts && (i == 0 || !unicode.IsDigit(r) && !unicode.IsMark(r) && !strings.ContainsRune("-.:", r)) {
			return false
		}
	}
	return len(name) > 0
}

// attributes writes the namespaces and the attributes of an element that has a schema.
func (w *xmlWriter) attributes(element xmlValue, itemName []byte) error {
	declared := []string{w.declareNamespace(element.keywords())}
	if !isStructured(element.value) {
		return nil
	}
	return w.eachNode(element, itemName, func(v xmlValue) error {
		if v.node() != toolschema.XMLAttribute || rawjson.IsAbsent(v.value) {
			return nil
		}
		if prefix := v.keywords().Prefix; prefix != "" && !slices.Contains(declared, prefix) {
			declared = append(declared, w.declareNamespace(v.keywords()))
		}
		w.raw(" ")
		if _, err := w.name(v); err != nil {
			return err
		}
		w.raw(`="`)
		err := w.text(v)
		w.raw(`"`)
		return err
	})
}

// declareNamespace returns the prefix that it bound, if any.
func (w *xmlWriter) declareNamespace(keywords toolschema.XML) string {
	if keywords.Namespace == "" {
		return ""
	}
	w.raw(" " + strings.TrimSuffix("xmlns:"+keywords.Prefix, ":") + `="`)
	w.escape([]byte(keywords.Namespace))
	w.raw(`"`)
	return keywords.Prefix
}

func (w *xmlWriter) text(v xmlValue) error {
	text, err := w.textOf(v)
	w.escape(text)
	return err
}

func (w *xmlWriter) escape(text []byte) {
	if isPlainXML(text) {
		w.out = append(w.out, text...)
	} else {
		_ = xml.EscapeText(w, text) // writing to memory cannot fail
	}
}

func (w *xmlWriter) Write(p []byte) (int, error) {
	w.out = append(w.out, p...)
	return len(p), nil
}

// isPlainXML is a quick test for text that stands as it is.
func isPlainXML(text []byte) bool {
	return !slices.ContainsFunc(text, func(c byte) bool {
		return c < ' ' || c > '~' || c == '<' || c == '>' || c == '&' || c == '"' || c == '\''
	})
}

// textOf refuses the characters that XML has no way to write, which EscapeText would replace in silence.
func (w *xmlWriter) textOf(v xmlValue) ([]byte, error) {
	if isStructured(v.value) {
		return nil, fmt.Errorf("%.100s must be a string, number or boolean", v.name)
	}
	if rawjson.IsAbsent(v.value) {
		return nil, nil
	}
	text := w.texts.plainText(v.value)
	for _, r := range string(text) {
		if r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF {
			return nil, fmt.Errorf("%.100s has a control character, which XML cannot hold", v.name)
		}
	}
	return text, nil
}
