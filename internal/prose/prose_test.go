package prose

import (
	"strings"
	"testing"
)

func TestHeadlineKeepsBracketsThatAreNoLink(t *testing.T) {
	const summary = "Set page[size], as [the guide](https://example.com/guide) says"
	if got, want := Headline(summary, ""), "Set page[size], as the guide says"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSentence(t *testing.T) {
	for text, want := range map[string]string{
		"<p>Creates a <a href=\"/x\">charge</a>.</p>\n<p>More.</p>": "Creates a charge",
		"\n<h2 id=\"\">概要</h2>\n\n<p>一覧を取得する。詳細</p>":                "一覧を取得する",
		"# Title\r\nSee [the **docs**](https://example.com). More":  "See the docs",
		"> [!NOTE]\n> Lists\n> things":                              "Lists things",
		"A unit, e.g. `kg`, &amp; 1 < 2. More":                      "A unit, e.g. kg, & 1 < 2",
		strings.Repeat("é", 30):                                     strings.Repeat("é", 18) + "…",
	} {
		if got := Sentence(text, 40); got != want {
			t.Errorf("Sentence(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestPlainEndsBetweenCharacters(t *testing.T) {
	for text, want := range map[string]string{"ééééé": "éééé", "&amp;aéé": "&aé", "ééééé*b": "éééé"} {
		if got := Plain(text, 9); got != want {
			t.Errorf("Plain(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestShellLineKeepsEachWord(t *testing.T) {
	if got, want := ShellLine([]string{"run", "", "it's $HOME", "a=b"}), `run '' 'it'\''s $HOME' a=b`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
