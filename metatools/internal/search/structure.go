package search

import (
	"math"
	"net/http"
	"strings"
)

// A route is a path template, read for its structure.
type route struct {
	terms           []termID // of its fixed segments
	lastStart       int      // where the last fixed segment starts in terms
	shape           string   // the template without parameter names: /users/{}/keys
	items           []item   // one for each run of parameters
	endsInParameter bool
	plural          bool // it ends in a fixed, plural word
	preview         bool // it has an alpha or beta version
}

// An item is a thing that a path identifies, such as the user in /users/{id}/keys.
type item struct {
	kind       termID // the last word before the parameter
	collection string // the shape of the path before the parameter
}

// last returns the terms of the last fixed segment, which names what the operation works on.
func (r *route) last() []termID { return r.terms[r.lastStart:] }

func (b *builder) route(path string) route {
	var r route
	var shape strings.Builder
	for segment := range strings.SplitSeq(path, "/") {
		if segment == "" {
			continue
		}
		if strings.HasPrefix(segment, "{") {
			if !r.endsInParameter && len(r.terms) > 0 {
				r.items = append(r.items, item{r.terms[len(r.terms)-1], shape.String()})
			}
			_, segment, _ = strings.Cut(segment, "}")
			shape.WriteString("/{}")
			r.endsInParameter, r.plural = true, false
		} else {
			shape.WriteByte('/')
		}
		shape.WriteString(segment)
		if ids := b.segment(segment); len(ids) > 0 {
			r.lastStart, r.terms = len(r.terms), append(r.terms, ids...)
			r.endsInParameter, r.plural = false, isPlural(segment)
			r.preview = r.preview || isVersion(segment) && (strings.Contains(segment, "alpha") || strings.Contains(segment, "beta"))
		}
	}
	r.shape = shape.String()
	return r
}

// segment returns the terms of a fixed path segment, with words that were run together taken apart.
func (b *builder) segment(text string) []termID {
	ids, ok := b.segments[text]
	if ok {
		return ids
	}
	for word := range words(text) {
		if parts := b.split(fold(word)); parts != nil {
			ids = append(ids, parts...)
		} else if id := b.term(word); id != noTerm {
			b.terms[id].titled = true
			ids = append(ids, id)
		}
	}
	b.segments[text] = ids
	return ids
}

// resource returns the shape without its final parameters, which a collection and its items share.
func (r *route) resource() string {
	shape := r.shape
	for strings.HasSuffix(shape, "/{}") {
		shape = strings.TrimSuffix(shape, "/{}")
	}
	return shape
}

// setPriors rates how likely each tool is to be wanted. A resource with many operations under it is central to its API,
// and a short path is more often wanted than a long one. It also pairs each PUT with its PATCH.
func (x *Index) setPriors(all []texts) {
	patched := map[string]int32{}
	family := map[string]int{} // operations at or below a shape
	for i := range all {
		shape := all[i].route.shape
		if x.profiles[i].method == http.MethodPatch {
			patched[shape] = int32(i)
		}
		for end := len(shape); end > 0; end = strings.LastIndexByte(shape[:end], '/') {
			family[shape[:end]]++
		}
	}
	for i := range all {
		r, p := &all[i].route, &x.profiles[i]
		p.prior *= 1 + 0.03*float32(math.Log(float64(max(1, family[r.resource()]))))
		p.prior /= 1 + 0.02*float32(len(r.items)) + 0.005*float32(len(r.terms))
		if patch, ok := patched[r.shape]; ok && p.method == http.MethodPut {
			p.patch = patch
		}
		if r.preview {
			p.prior *= 0.8
		}
	}
}
