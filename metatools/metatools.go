// Package metatools helps a model to use the tools of a catalog, in both modes. It adds the tools
// that find, describe and call them, runs scripts, applies jq filters, holds results to a budget, and keeps the
// replies that a caller did not get whole.
package metatools

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/folder"
	"github.com/duckfly-mcp/duckfly-mcp/internal/pending"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/metatools/internal/jq"
	"github.com/duckfly-mcp/duckfly-mcp/metatools/internal/kept"
	"github.com/duckfly-mcp/duckfly-mcp/metatools/internal/script"
	"github.com/duckfly-mcp/duckfly-mcp/settings"
)

const (
	// maxKeptBytes bounds the kept replies of all callers. It holds three of the largest size.
	maxKeptBytes = 200 << 20

	// settings.ToolsAuto lists every operation of an API that stays within both of these.
	autoMaxTools = 100
	autoMaxBytes = 100_000
)

// Options configure a Layer.
type Options struct {
	// Tools says whether an API's operations are listed. A bridge decides for itself.
	Tools settings.ToolMode
	// ReadOnly leaves out this package's tools that may write.
	ReadOnly bool
	// MaxResultBytes is the result budget. Zero is settings.DefaultMaxResultBytes; see also settings.NoLimit.
	MaxResultBytes int
	// Stateless keeps no replies, because a caller's next request may reach another process.
	Stateless bool
	// MaxFilterBytes bounds the memory of all jq filters together. Zero means the default.
	MaxFilterBytes int64
	// Scripts says which script tools are offered.
	Scripts ScriptMode
	// ScriptTimeout bounds a script. Zero is DefaultScriptTimeout; see also settings.NoLimit.
	ScriptTimeout time.Duration
	// Files is the folder that _save writes to. If it is nil, _save is refused.
	Files *folder.Folder
	// SettingName returns what a message calls a setting, given its flag without the dashes. If it is
	// nil, messages name the fields of this struct.
	SettingName func(setting string) string
}

// Layer is the frontend of a catalog. It is safe for concurrent use.
type Layer struct {
	opts    Options
	catalog *catalog.Catalog
	servers catalog.Servers // nil in API mode
	names   toolNames

	jq      jq.Runner
	kept    *kept.Store
	files   *catalog.Entry // the resource template of kept files
	batches *pending.Table[catalog.Owner, *batch]
	indexes indexCache

	scripts          *script.Runner
	suspendedScripts *pending.Table[scriptOwner, *scriptRun]
	running          sync.WaitGroup // the scripts
	// lifetime ends when the layer is closed.
	lifetime    context.Context
	endLifetime context.CancelFunc

	// ownTools are the tools that are always listed, and finderTools those that stand in for unlisted ones.
	ownTools, finderTools []*catalog.Entry

	mu      sync.Mutex
	tools   []*catalog.Entry                  // the source's, in its order
	offered map[*catalog.Entry]*catalog.Entry // what clients see in place of each operation
}

// toolNames are what one mode calls this package's tools.
type toolNames struct{ search, describe, read, write, readScript, writeScript, result string }

// Attach makes a new Layer the frontend of c. Call it before c is served.
func Attach(c *catalog.Catalog, opts Options) *Layer {
	l := &Layer{
		opts: opts, catalog: c, servers: c.Servers(),
		scripts: script.NewRunner(), suspendedScripts: pending.NewTable[scriptOwner, *scriptRun](),
		kept: kept.New(maxKeptBytes), batches: pending.NewTable[catalog.Owner, *batch](),
	}
	l.jq.MaxBytes, l.jq.MaxBytesName = opts.MaxFilterBytes, l.settingName("max-call-bytes")
	l.lifetime, l.endLifetime = context.WithCancel(context.Background())
	if l.servers == nil {
		l.defineAPITools()
	} else {
		l.defineBridgeTools()
	}
	l.ownTools = l.scriptTools()
	if l.keepsReplies() {
		l.ownTools = append(l.ownTools, l.resultTool())
	}
	l.files = l.filesTemplate()
	c.SetFrontend(frontend{l})
	return l
}

// Close stops the scripts and the idle workers, and drops the kept replies and the batches that wait for input.
func (l *Layer) Close() {
	l.endLifetime()
	l.running.Wait()
	l.suspendedScripts.Clear()
	l.scripts.Close()
	l.jq.Close()
	l.kept.Clear()
	l.batches.Clear()
}

// Tools returns the source's tools, in its order. Each has a Tool.
func (l *Layer) Tools() []*catalog.Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.tools
}

// KeptBytes returns the size of the kept replies, in memory and in temporary files.
func (l *Layer) KeptBytes() int { return l.kept.Bytes() }

func (l *Layer) settingName(setting string) string {
	if l.opts.SettingName != nil {
		return l.opts.SettingName(setting)
	}
	return map[string]string{"max-call-bytes": "MaxFilterBytes", "script-timeout": "ScriptTimeout", "files": "Files"}[setting]
}

func (l *Layer) keepsReplies() bool { return !l.opts.Stateless }

// budget returns the most bytes that a result may hold. tool is nil for a result that is no source tool's.
func (l *Layer) budget(tool *catalog.Tool) int {
	limit := cmp.Or(l.opts.MaxResultBytes, settings.DefaultMaxResultBytes)
	if tool != nil && tool.MaxResultBytes != 0 {
		limit = tool.MaxResultBytes
	}
	if limit < 0 {
		return noLimit
	}
	return limit
}

const noLimit = math.MaxInt

// frontend keeps the methods of catalog.Frontend out of the Layer's own.
type frontend struct{ *Layer }

func (l frontend) Present(source catalog.Contents) catalog.Contents {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tools = slices.DeleteFunc(slices.Clone(source.Tools), func(entry *catalog.Entry) bool { return entry.Tool == nil })
	l.indexes.retain(l.tools)

	hidesOperations := l.servers == nil && !l.listsAll(l.tools)
	shown := source
	shown.Tools = slices.Clone(l.ownTools)
	if hidesOperations || l.servers != nil {
		shown.Tools = append(shown.Tools, l.finderTools...)
	}
	if hidesOperations {
		shown.Tools = append(shown.Tools, l.searchTool(source.About, l.tools))
	}
	// An unchanged operation keeps its entry, so that the catalog sees at once that the list is the same.
	previous := l.offered
	l.offered = make(map[*catalog.Entry]*catalog.Entry, len(previous))
	for _, entry := range source.Tools {
		if entry.Tool == nil || !entry.Tool.IsOperation() {
			shown.Tools = append(shown.Tools, entry)
			continue
		}
		offered, unlisted := previous[entry], entry.Unlisted || hidesOperations
		if offered == nil || offered.Unlisted != unlisted {
			offered = l.withOwnArguments(entry)
			offered.Unlisted = unlisted
		}
		l.offered[entry] = offered
		shown.Tools = append(shown.Tools, offered)
	}
	shown.Templates = append([]*catalog.Entry{l.files}, source.Templates...)
	return shown
}

// listsAll applies Options.Tools. It builds no more definitions than it takes to decide.
func (l *Layer) listsAll(tools []*catalog.Entry) bool {
	if l.opts.Tools == settings.ToolsAll {
		return true
	}
	if l.opts.Tools == settings.ToolsSearch || len(tools) > autoMaxTools {
		return false
	}
	size := 0
	for _, entry := range tools {
		size += len(addFilterArgument(entry.Definition()))
		if size > autoMaxBytes {
			return false
		}
	}
	return true
}

// withOwnArguments returns a copy of an operation's entry whose definition offers _jq and _save.
func (l *Layer) withOwnArguments(entry *catalog.Entry) *catalog.Entry {
	offered := *entry
	offered.Definition = func() jsontext.Value { return l.addSaveArgument(addFilterArgument(entry.Definition())) }
	return &offered
}

func addFilterArgument(definition jsontext.Value) jsontext.Value {
	const filterSchema = `{"type":"string","description":"jq filter on the reply's body"}`
	return rawjson.Insert(definition, []string{"inputSchema", "properties"}, catalog.FilterArgument, []byte(filterSchema))
}

func (l frontend) Call(ctx context.Context, req *catalog.Request, entry *catalog.Entry) (catalog.Result, error) {
	switch {
	case entry.Tool != nil && (entry.Tool.IsOperation() || req.Save != nil):
		return l.call(ctx, req, toolCall{entry: entry, args: req.Arguments}, l.budget(entry.Tool))
	case req.Save != nil && !entry.Router && entry.Name != l.names.result:
		return catalog.Failure("%s gives no body to save, so it was not called.", entry.Name), nil
	case entry.Tool != nil:
		return req.Invoke(ctx, entry, req.Arguments) // a child's tool that is called by its own name stays exact
	case slices.Contains(l.ownTools, entry) || slices.Contains(l.finderTools, entry) || entry.Name == l.names.search:
		return req.Invoke(ctx, entry, req.Arguments) // these keep to the budget themselves
	}
	result, err := req.Invoke(ctx, entry, req.Arguments)
	d := delivery{layer: l.Layer, req: req, budget: l.budget(nil)}
	return d.deliver(ctx, result, err)
}
