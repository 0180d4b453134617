package paging

import (
	"cmp"
	"slices"
	"strings"
)

// candidateLists returns the lists that may hold a page's items, among the fields of a reply or its schema.
func candidateLists(all fields) fields {
	isAside := func(key string) bool {
		return slices.Contains(sideLists, fold(key)) || slices.Contains(pagingGroups, fold(key))
	}
	return all.filter(func(f *field) bool { return f.kind == kindList && !slices.ContainsFunc(f.keys, isAside) })
}

// chooseList returns the list that holds the items, or nil if there is none or it is not clear which.
func chooseList(lists fields, tool *Tool) *field {
	if len(lists) == 0 {
		return nil
	}
	byDepth := func(a, b *field) int { return cmp.Compare(len(a.keys), len(b.keys)) }
	depth := len(slices.MinFunc(lists, byDepth).keys)
	outermost := lists.filter(func(f *field) bool { return len(f.keys) == depth })
	if f := cmp.Or(outermost.named(listNames), namedLikeTool(lists, tool), lists.named(listNames)); f != nil {
		return f
	}
	if !slices.ContainsFunc(outermost, func(f *field) bool { return f.place() != outermost[0].place() }) {
		return outermost[0]
	}
	return nil
}

// namedLikeTool returns the list whose name the tool's path or name ends in, or has nearest to its end.
func namedLikeTool(lists fields, tool *Tool) *field {
	var segments []string
	for segment := range strings.SplitSeq(tool.path, "/") {
		if !strings.Contains(segment, "{") {
			segments = append(segments, segment)
		}
	}
	for _, subject := range []string{fold(strings.Join(segments, "")), fold(tool.name)} {
		var best *field
		bestEnd := 0
		for _, f := range lists {
			stem := strings.TrimSuffix(strings.TrimSuffix(f.name, "entries"), "s")
			at := strings.LastIndex(subject, stem)
			end := at + len(stem)
			if at >= 0 && len(stem) > 2 && (end > bestEnd || end == bestEnd && len(f.name) > len(best.name)) {
				best, bestEnd = f, end
			}
		}
		if best != nil {
			return best
		}
	}
	return nil
}

// aboutPage returns the fields that may speak of the list at keys, those of the list's own object first. It
// leaves out the records and other lists' envelopes that stand beside it, whose own "total" or "next" means something else.
func aboutPage(all fields, keys []string) fields {
	others := map[[maxDepth]string]int{} // the number of keys of each
	for _, f := range all {
		owner := f.keys[:len(f.keys)-1]
		isOwn := hasPrefix(keys, owner) || slices.Contains(pagingGroups, f.parent) || strings.HasPrefix(f.parent, "meta")
		if !isOwn && (f.name == "id" || f.kind == kindList && slices.Contains(listNames, f.name)) {
			var path [maxDepth]string
			copy(path[:], owner)
			others[path] = len(owner)
		}
	}
	about := all.filter(func(f *field) bool {
		var path [maxDepth]string
		for i, key := range f.keys {
			path[i] = key
			if others[path] == i+1 {
				return false
			}
		}
		return true
	})
	return slices.Concat(about.beside(keys), about.filter(func(f *field) bool { return !f.isBeside(keys) }))
}

// isBeside reports whether f is a member of the object that has the list at keys.
func (f *field) isBeside(keys []string) bool {
	return !f.isHeader && len(f.keys) == len(keys) && hasPrefix(f.keys, keys[:len(keys)-1])
}

func (list fields) beside(keys []string) fields {
	return list.filter(func(f *field) bool { return f.isBeside(keys) })
}

func hasPrefix(keys, prefix []string) bool {
	return len(keys) >= len(prefix) && slices.Equal(keys[:len(prefix)], prefix)
}

// places names the fields for a message.
func (list fields) places() string {
	const most = 12
	var names []string
	for _, f := range list[:min(len(list), most)] {
		names = append(names, f.place())
	}
	return strings.Join(names, ", ")
}
