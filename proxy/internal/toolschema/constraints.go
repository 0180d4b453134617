package toolschema

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/internal/subschema"
)

// readConstraint reads a keyword that limits a value and holds no schema.
func (r *keywordReader) readConstraint(name []byte, value jsontext.Value) (known bool) {
	switch string(name) {
	case "type":
		r.types = readTypes(value)
		r.binary = r.binary || string(value) == `"file"`
	case "enum":
		if r.enum == nil {
			r.enum = slices.Collect(rawjson.Elements(value))
		}
	case "const":
		r.enum = []jsontext.Value{value}
	case "format":
		r.format = text(value)
	case "contentEncoding":
		r.encoded = string(value) != `"binary"`
		if r.format == nil {
			r.format = text(value)
		}
	case "contentMediaType":
		r.mediaType = rawjson.Text(value)
	case "pattern":
		if pattern := rawjson.String(value); subschema.IsPortablePattern(pattern) {
			r.pattern = text(value)
		} else {
			r.addRemark("Pattern: " + pattern)
		}
	case "required":
		r.mandatory = isSet(value)
		for element := range rawjson.Elements(value) {
			if quoted := text(element); quoted != nil {
				r.required = append(r.required, rawjson.String(quoted))
			}
		}
	case "uniqueItems":
		if isSet(value) {
			r.limits = append(r.limits, limit{"uniqueItems", "true"})
		}
	case "exclusiveMinimum", "exclusiveMaximum":
		if isSet(value) {
			r.exclusive = append(r.exclusive, string(name))
		}
		r.addLimit(string(name), value, func(float64) bool { return true })
	case "minimum", "maximum":
		r.addLimit(string(name), value, func(float64) bool { return true })
	case "multipleOf":
		r.addLimit(string(name), value, func(n float64) bool { return n > 0 })
	case "minLength", "minItems", "minProperties":
		r.addLimit(string(name), value, func(n float64) bool { return n > 0 && n == math.Trunc(n) })
	case "maxLength", "maxItems", "maxProperties":
		r.addLimit(string(name), value, func(n float64) bool { return n >= 0 && n == math.Trunc(n) })
	default:
		return false
	}
	return true
}

// addLimit leaves out the limits of machine integers, which tell a model nothing
// and which some clients cannot parse.
func (s *shape) addLimit(keyword string, value jsontext.Value, valid func(float64) bool) {
	n, err := strconv.ParseFloat(string(bytes.Trim(value, `"`)), 64)
	if err == nil && math.Abs(n) < 1<<53-1 && n != math.MaxInt32 && n != math.MinInt32 && valid(n) {
		s.limits = append(s.limits, limit{keyword, strconv.FormatFloat(n, 'f', -1, 64)})
	}
}

func (s *shape) addRemark(remark string) {
	s.remark = joinTexts(s.remark, rawjson.AppendString(nil, remark))
}

func (l limit) appliesTo() typeSet {
	switch {
	case strings.HasSuffix(l.keyword, "Length"):
		return typeString
	case strings.HasSuffix(l.keyword, "Items"):
		return typeArray
	case strings.HasSuffix(l.keyword, "Properties"):
		return typeObject
	}
	return typeNumber
}
