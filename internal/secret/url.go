package secret

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
)

// InURL reports whether text is a URL that evidently has a login or a key in its query, or one too broken to tell.
func InURL(text string) bool {
	if !strings.Contains(text, "://") {
		return false
	}
	u, err := url.Parse(text)
	if err != nil || u.User != nil {
		return true
	}
	for name, values := range u.Query() {
		if strings.EqualFold(name, "code") || Is(name, strings.Join(values, " ")) { // Azure Functions call their key code
			return true
		}
	}
	return false
}

// MayBeInURL reports whether text is a URL that must not be printed whole. Any value in a query may be a
// key, whatever its name and length.
func MayBeInURL(text string) bool { return ShowURL(text) != text }

// ShowURL returns text as it may be printed. A URL loses its login, and has the [Mask] in place of its
// query, its fragment and each part of its path that may be a key. Other text stays as it is.
func ShowURL(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	u, err := url.Parse(text)
	if err != nil {
		return "URL"
	}
	keys := KeysInPath(u.EscapedPath(), nil)
	if u.User == nil && u.RawQuery == "" && u.Fragment == "" && len(keys) == 0 {
		return text
	}
	shown := httpclient.Origin(u) + MaskPath(u.EscapedPath(), keys)
	if u.RawQuery != "" {
		shown += "?" + Mask
	}
	return shown
}

// PathKey is a part of a URL's path that is a key, or may be one.
type PathKey struct {
	// Text is the part as the path has it, escapes included.
	Text string
	// IsCertain is false if the part only looks generated, as an account's id does too.
	IsCertain bool
}

// KeysInPath returns the keys in an escaped path. variables are those that were expanded into it, if
// that is known. A shell expands them before the program starts, so the environment is searched too.
func KeysInPath(path string, variables map[string]string) (keys []PathKey) {
	if strings.Trim(path, "/") == "" {
		return nil
	}
	for _, value := range secretValues(variables) {
		for _, form := range slices.Compact([]string{value, (&url.URL{Path: value}).EscapedPath()}) {
			if strings.Contains(path, form) {
				keys = append(keys, PathKey{Text: form, IsCertain: true})
			}
		}
	}
	previous := ""
	for segment := range strings.SplitSeq(path, "/") {
		plain, _ := url.PathUnescape(segment) // It came from a parsed URL.
		if mayBeKey(plain) {
			keys = append(keys, keyInSegment(previous, segment))
		}
		previous = segment
	}
	return keys
}

// MaskPath puts the [Mask] in place of the keys in an escaped path.
func MaskPath(path string, keys []PathKey) string {
	for _, key := range keys {
		path = strings.ReplaceAll(path, key.Text, Mask)
	}
	return path
}

var (
	// versionPattern matches v1alpha1, which mixes letters and digits as a key does.
	versionPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^v\d+(p\d+)?(alpha|beta|rc)\d*$`) })
	// keyPattern matches a segment whose own form says that it holds a key. The group that matches is the key.
	keyPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:bot|(?i:(?:api[-_]?)?key|token|secret)[-_=:])(.+)$|^(sk[-_].+|ey[\w-]+\.[\w-]+\.[\w-]+)$`)
	})
)

// mayBeKey is stricter than [LooksGenerated], since the other segments of a base URL are mostly plain words.
func mayBeKey(segment string) bool {
	return LooksGenerated(segment) || isMixed(segment) && !versionPattern().MatchString(segment)
}

// keyInSegment judges a segment that may be a key by its form, and by the segment before it.
func keyInSegment(previous, segment string) PathKey {
	// In /bots/bot_8f3a and /tokens/8f3a, it is the id of one of many.
	if strings.HasSuffix(previous, "s") {
		return PathKey{Text: segment}
	}
	if match := keyPattern().FindStringSubmatch(segment); match != nil {
		return PathKey{Text: match[1] + match[2], IsCertain: true}
	}
	return PathKey{Text: segment, IsCertain: isKeyName(previous)}
}

// WithPath adds the keys of a URL's path. A short one is hidden only as it stands in that URL, since
// elsewhere it may be an ordinary word.
func (r Redactor) WithPath(u *url.URL, keys []PathKey) Redactor {
	for _, key := range keys {
		plain, _ := url.PathUnescape(key.Text) // It came from a parsed URL.
		if isDistinctive(plain) {
			r = r.withValue("", plain)
			continue
		}
		before, after, _ := strings.Cut(u.Host+u.EscapedPath(), key.Text)
		// The context reaches back to the slash before the key's segment, or before the previous one.
		before = before[strings.LastIndex(strings.TrimSuffix(before, "/"), "/")+1:]
		after, _, _ = strings.Cut(after, "/")
		r = r.WithWord(before + plain + after)
	}
	return r
}
