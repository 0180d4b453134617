package spec

import (
	"bytes"
	"iter"
	"path"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// This file finds members by searching a file's bytes, with no parsing.

// linkedNames yields the file part of each reference in raw that has one. It
// searches the bytes, which is far quicker than a walk and misses nothing.
func linkedNames(raw []byte) iter.Seq[string] {
	return func(yield func(string) bool) {
		offer := func(ref []byte) bool {
			name, _, _ := bytes.Cut(ref, []byte("#"))
			return len(name) == 0 || yield(string(name))
		}
		for rest := range valuesOf(raw, `$ref"`) {
			if rawjson.IsString(rest) && !bytes.HasPrefix(rest, []byte(`"#`)) && !offer(rawjson.Text(rawjson.NewReader(rest).Value())) {
				return
			}
		}
		for rest := range valuesOf(raw, `discriminator"`) {
			for _, target := range rawjson.Members(rawjson.Get(rest, "mapping")) {
				if ref := rawjson.Text(target); namesFile(ref) && !offer(ref) {
					return
				}
			}
		}
	}
}

// namesFile tells a mapping's file from its schema name, which may have dots too.
func namesFile(ref []byte) bool {
	extension := path.Ext(string(ref))
	return bytes.ContainsAny(ref, "/#") || extension == ".json" || extension == ".yaml" || extension == ".yml"
}

// valuesOf yields the rest of raw from the value of each member whose quoted name ends in suffix.
func valuesOf(raw []byte, suffix string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest, found := raw, true; found; {
			_, rest, found = bytes.Cut(rest, []byte(suffix))
			after, isName := bytes.CutPrefix(bytes.TrimLeft(rest, jsonSpace), []byte(":"))
			if isName && !yield(bytes.TrimLeft(after, jsonSpace)) {
				return
			}
		}
	}
}

// hasMember reports whether raw has, at any depth, a member whose quoted name ends in one of the suffixes.
func hasMember(raw []byte, suffixes ...string) bool {
	for _, suffix := range suffixes {
		for range valuesOf(raw, suffix) {
			return true
		}
	}
	return false
}
