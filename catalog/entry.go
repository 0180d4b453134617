package catalog

import "github.com/go-json-experiment/json/jsontext"

// Kind is one of the four lists that an MCP server has.
type Kind int

// The kinds.
const (
	Tools Kind = iota
	Prompts
	Resources
	Templates
	// KindCount is the number of kinds.
	KindCount
)

// String returns the name of one entry of the kind, for messages.
func (k Kind) String() string {
	return [...]string{"tool", "prompt", "resource", "resource template"}[k]
}

// Entry is a tool, prompt, resource or resource template. It does not change once published.
type Entry struct {
	// Name is a tool's or prompt's name, a resource's URI, or an RFC 6570 URI template.
	Name string
	// Definition returns what stands in the list: an object with no line breaks. It may be called
	// concurrently, and is not called until somebody asks. Nil from it leaves the entry out of the list.
	Definition func() jsontext.Value
	// DefinitionFor, if set, replaces Definition for a caller who lacks some tools, which it must not name.
	DefinitionFor func(View) jsontext.Value
	// Handle answers tools/call, prompts/get or resources/read.
	Handle Handler
	// Complete answers completion/complete for a prompt or template. Nil offers no values.
	Complete Handler
	// Previewer is nil unless the entry is a tool that can tell what a call would send.
	Previewer Previewer

	// Unlisted keeps the entry out of the list. It can still be used by name.
	Unlisted bool
	// Router marks a tool that only calls others, through Request.Invoke. Those calls are logged,
	// counted and limited in its place.
	Router bool

	// Tool is set for each tool of an API or a child. It is nil for the server's own tools.
	Tool *Tool
	// OnlyReads and Manages say which callers have one of the server's own tools. One with neither counts as a write.
	OnlyReads, Manages bool
	// Server names the bridge's entry that a prompt, resource or template comes from.
	Server string
}

// Previewer checks a call without making it.
type Previewer interface {
	// Preview returns what a reply's head would have under "requested", or why the call would be refused.
	Preview(args jsontext.Value) (requested jsontext.Value, err error)
}

// Contents is all that a source offers, in any order. Of entries with one name, the first counts.
type Contents struct {
	// Instructions tell the model what the server is for.
	Instructions string
	// InstructionsFor, if set, replaces Instructions for a caller who lacks some tools.
	InstructionsFor func(View) string
	About           About
	// Reloader is nil unless the contents come from a description that can be read again.
	Reloader Reloader

	Tools, Prompts, Resources, Templates []*Entry
}

// About names and describes an API. Both texts may be Markdown or HTML, or empty.
type About struct{ Title, Description string }

// Static is the Definition of an entry that has its JSON already.
func Static(definition jsontext.Value) func() jsontext.Value {
	return func() jsontext.Value { return definition }
}
