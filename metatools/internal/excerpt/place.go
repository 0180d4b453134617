package excerpt

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
)

// standIn takes the place of a caller's filter that is too long to repeat.
const standIn = "YOUR_FILTER"

// A place says how to get a value from the reply. Each page is described from
// the start of the reply, so that filters do not grow from one page to the next.
type place struct {
	// filter is piped into path. Either may be empty.
	filter, path string
	// skipped is how many items, characters or members of the value were on earlier pages.
	skipped int
}

// ending matches a filter whose last stage is a plain path, perhaps with what
// [place.slice] or [place.members] adds.
var ending = sync.OnceValue(func() *regexp.Regexp {
	const index = `\[(?:\d+|\d*:\d*|"(?:[^"\\]|\\[^(])*")\]`
	const path = `\.(?:[A-Za-z_]\w*|` + index + `)??(?:\.[A-Za-z_]\w*|` + index + `)*?`
	return regexp.MustCompile(`(?:^|\|\s*)(` + path + `)(?:\[(\d{1,9}):\]| \| to_entries\[(\d{1,9}):\] \| from_entries)?$`)
})

// locate returns the place of what a filter gives.
func locate(source string) place {
	if source == "" {
		return place{}
	}
	match := ending().FindStringSubmatch(source)
	if match == nil || strings.HasPrefix(match[1], "..") {
		return place{filter: source}
	}
	at := place{filter: strings.TrimSpace(strings.TrimSuffix(source, match[0])), path: match[1]}
	if at.path == "." {
		at.path = ""
	}
	at.skipped, _ = strconv.Atoi(match[2] + match[3]) // 0 if there is neither
	return at
}

// String is the filter for the whole value, earlier pages included.
func (p place) String() string {
	path := p.path
	if !strings.HasPrefix(path, ".") {
		path = "." + path
	}
	if p.filter == "" {
		return path
	}
	return p.filter + " | " + path
}

func (p place) size() int { return len(rawjson.AppendString(nil, p.String())) }

func (p place) then(stage string) string { return p.String() + " | " + stage }

// slice is the filter for an array or a string after the first shown of this page.
func (p place) slice(shown int) string { return fmt.Sprintf("%v[%d:]", p, p.skipped+shown) }

// members is slice for an object.
func (p place) members(shown int) string {
	return p.then(fmt.Sprintf("to_entries[%d:] | from_entries", p.skipped+shown))
}

func (p place) element(index int) place {
	return place{filter: p.filter, path: fmt.Sprintf("%s[%d]", p.path, p.skipped+index)}
}

func (p place) member(name string) place {
	step := "." + name
	if !isIdentifier(name) {
		step = "[" + string(rawjson.AppendString(nil, name)) + "]"
	}
	return place{filter: p.filter, path: p.path + step}
}

func isIdentifier(name string) bool {
	const letters = "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	return strings.IndexAny(name, letters) == 0 && strings.Trim(name, letters+"0123456789") == ""
}
