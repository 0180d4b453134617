package duckfly_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	codeBlock      = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	codeSpan       = regexp.MustCompile("`[^`\n]*`")
	markdownLink   = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading        = regexp.MustCompile(`(?m)^#+ +(.*?)\r?$`)
	notInAnAnchor  = regexp.MustCompile(`[^\pL\pN _-]`)
	absoluteTarget = regexp.MustCompile(`^[a-z]+:`)
)

// readProse returns a Markdown page without its code blocks.
func readProse(t *testing.T, page string) string {
	t.Helper()
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	return codeBlock.ReplaceAllString(string(text), "")
}

// anchors returns the anchor that GitHub gives each heading.
func anchors(prose string) (names []string) {
	for _, match := range heading.FindAllStringSubmatch(prose, -1) {
		name := notInAnAnchor.ReplaceAllString(strings.ToLower(match[1]), "")
		names = append(names, strings.ReplaceAll(name, " ", "-"))
	}
	return names
}

func relativeLinks(prose string) (targets []string) {
	for _, match := range markdownLink.FindAllStringSubmatch(codeSpan.ReplaceAllString(prose, ""), -1) {
		if !absoluteTarget.MatchString(match[1]) {
			targets = append(targets, match[1])
		}
	}
	return targets
}

func manualPages(t *testing.T) []string {
	t.Helper()
	pages, err := filepath.Glob(filepath.Join("docs", "*.md"))
	if err != nil || len(pages) == 0 {
		t.Fatalf("found no pages: %v", err)
	}
	return pages
}

func TestLinksInTheDocsResolve(t *testing.T) {
	for _, page := range append(manualPages(t), "README.md", "CHANGELOG.md") {
		for _, link := range relativeLinks(readProse(t, page)) {
			file, anchor, hasAnchor := strings.Cut(link, "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, link)
			} else if hasAnchor && !slices.Contains(anchors(readProse(t, target)), anchor) {
				t.Errorf("%s links to %s, but that page has no such heading", page, link)
			}
		}
	}
}

func TestTheReadmeLinksToEveryPage(t *testing.T) {
	links := relativeLinks(readProse(t, "README.md"))
	for _, page := range manualPages(t) {
		if !slices.Contains(links, filepath.ToSlash(page)) {
			t.Errorf("README.md does not link to %s", page)
		}
	}
}
