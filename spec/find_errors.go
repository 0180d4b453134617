package spec

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/duckfly-mcp/duckfly-mcp/internal/fetch"
	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
	"github.com/duckfly-mcp/duckfly-mcp/internal/secret"
)

// choose returns the first of the answers if they all describe one API, and otherwise names them.
func (f finder) choose(answers []answer) (answer, error) {
	var names []string
	seen := map[string]bool{}
	for _, a := range answers {
		if a.summary == "" || !seen[a.summary] {
			seen[a.summary] = true
			names = append(names, f.showLink(a.url))
		}
	}
	switch first := answers[0]; {
	case len(names) > 1:
		return answer{}, fmt.Errorf("it has %d documents; give %s one of them: %s", len(names), f.opts.name("spec"), strings.Join(names, ", "))
	case errors.Is(first.err, errOtherOrigin):
		return answer{}, fmt.Errorf("its document is at %s, which leads to another origin; if you trust that, give it to %s", names[0], f.opts.name("spec"))
	case first.isGuarded():
		return answer{}, fmt.Errorf("its document is at %s, but that %w (%s); give credentials with %s", names[0], ErrGuarded, first.err.Error(), f.opts.name("spec-header"))
	case first.err != nil:
		return answer{}, fmt.Errorf("its document is at %s, but that cannot be read: %s", names[0], first.err.Error())
	default:
		return first, nil
	}
}

// showLink keeps the parts of a query that choose a document, and drops the others, which may hold a key.
// It masks the keys that the link has from the site's own path.
func (f finder) showLink(link *url.URL) string {
	shown, query := httpclient.Public(link), url.Values{}
	for _, name := range []string{"format", "group", "version"} {
		if link.Query().Has(name) {
			query.Set(name, link.Query().Get(name))
		}
	}
	shown.RawQuery = query.Encode()
	return secret.MaskPath(shown.String(), secret.KeysInPath(f.site.EscapedPath(), nil))
}

func (f finder) notFound(first answer, tried []answer) error {
	var paths, flaws []string
	guarded := 0
	for _, a := range tried {
		paths = append(paths, a.url.Path)
		if a.isGuarded() {
			guarded++
		} else if a.data != nil && !a.isAbsent() && len(flaws) < 3 {
			flaws = append(flaws, fmt.Sprintf("\n%s cannot be read: %v", a.url.Path, a.err))
		}
	}
	err := fmt.Errorf("%w, and no document was found on the site\nTried: %s%s", first.err, strings.Join(paths, ", "), strings.Join(flaws, ""))
	status, answered := errors.AsType[*fetch.StatusError](first.err)
	switch {
	case first.isGuarded() && answered && status.Elsewhere == nil:
		return fmt.Errorf("%w\nThe site %w%s", err, ErrGuarded, f.opts.advice(first.err))
	case answered && status.Elsewhere != nil:
		return fmt.Errorf("%w\nThe address leads elsewhere%s", err, f.opts.advice(first.err))
	case guarded > 0:
		return fmt.Errorf("%w\n%d of them %w; give credentials with %s 'Authorization: ...'", err, guarded, ErrGuarded, f.opts.name("spec-header"))
	default:
		return fmt.Errorf("%w\nGive %s the address of the document itself, and use %s if it is behind a login page", err, f.opts.name("spec"), f.opts.name("spec-header"))
	}
}
