package config

import (
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/settings"
)

// callTimeoutMargin lets an API's own timeout end a call before the bridge's does.
const callTimeoutMargin = 5 * time.Second

// allSettings is settings.All, built once for all entries. Nobody may change it.
var allSettings = sync.OnceValue(settings.All)

// settingOf returns the setting that has this flag.
func settingOf(flag string) settings.Setting {
	all := allSettings()
	return all[slices.IndexFunc(all, func(setting settings.Setting) bool { return setting.Flag == flag })]
}

// api reads an API entry. Its fields come from the table of settings.
func (f *fields) api() *settings.API {
	api := &settings.API{Naming: settings.EntryName}
	usesCore := f.first("openapi", "spec", "snapshot", "fromSnapshot") == ""
	for _, setting := range allSettings() {
		switch {
		case setting.Flag == "tools" && f.toolsIsNoMode():
			continue
		case !usesCore && (setting.Flag == "token" || setting.Flag == "version"):
			continue // Beside a document, these names are the user's own notes.
		}
		f.setting(setting, api)
	}
	if api.Spec == "" && (api.SpecHeaders != nil || api.AllowRefs != nil) {
		f.fail(`%s and %s go with %s`, api.Name("spec-header"), api.Name("allow-ref"), api.Name("spec"))
	}
	if api.CoreURL != "" && !usesCore {
		f.fail("the entry has both %s and a document or snapshot; keep one", api.Name("core-url"))
	}
	if err := api.CheckSource(); err != nil {
		f.fail("%v", err)
	}
	api.Tools = settings.ToolsAll
	return api
}

// toolsIsNoMode reports whether "tools" is a list, or asks only for what a bridge does anyway.
func (f *fields) toolsIsNoMode() bool {
	m, _ := f.members.find("tools")
	return m.kind() != '"' || f.text("tools") == string(settings.ToolsAll)
}

// fieldNames returns the names under which an entry may have a setting: its field, its flag, and
// the plural of a flag that can be repeated.
func fieldNames(setting settings.Setting) []string {
	names := []string{setting.Field}
	if setting.Flag != "timeout" {
		names = append(names, setting.Flag)
	}
	if setting.Is(settings.Repeatable) {
		names = append(names, setting.Flag+"s")
	}
	seen := map[string]bool{"includes": true, "excludes": true} // These two are refused as misspelt.
	return slices.DeleteFunc(names, func(name string) bool {
		isRepeat := seen[plainName(name)]
		seen[plainName(name)] = true
		return isRepeat
	})
}

// setting stores the entry's values for one setting in api.
func (f *fields) setting(setting settings.Setting, api *settings.API) {
	store := setting.Parser(api)
	var earlier string
	for _, name := range fieldNames(setting) {
		m, ok := f.get(name)
		switch {
		case !ok || isEmptyString(m) && !setting.Is(settings.Repeatable) && setting.Placeholder != "":
			continue
		case setting.NotInEntry != "":
			f.fail("%q cannot be set in an entry: %s", m.name, setting.NotInEntry)
		case earlier != "" && !setting.Is(settings.Repeatable):
			f.fail("the entry has both %q and %q; keep one", earlier, m.name)
		}
		earlier = m.name
		for _, text := range f.settingValues(setting, name) {
			// An empty "upstream", for one, would send the calls to the document's own server.
			if text == "" {
				f.fail("%q is empty once its variables are expanded", m.name)
			}
			if err := store(f.resolvePath(setting, name, text)); err != nil {
				f.fail("%q %v", m.name, err)
			}
		}
	}
}

// settingValues returns a field's values as the setting's flag would be given them.
func (f *fields) settingValues(setting settings.Setting, name string) []string {
	var values []string
	switch {
	case setting.Is(settings.Command):
		return f.commandValues(name)
	case setting.Separator != "":
		isHeaders := setting.Separator == ": "
		table := f.table(name)
		if isHeaders {
			table = f.headers(name)
		}
		for _, key := range slices.Sorted(maps.Keys(table)) {
			switch {
			case table[key] != "":
				values = append(values, key+setting.Separator+table[key])
			case !isHeaders: // An empty header, as from "${TEAM:-}", is simply not sent.
				f.fail("%q has an empty value", name)
			}
		}
	case setting.Is(settings.Repeatable):
		for _, m := range f.all(name) {
			values = append(values, f.items(m)...)
		}
	default:
		values = append(values, f.text(name))
	}
	return values
}

// resolvePath makes the value of a setting that names a file absolute, from the config's folder.
func (f *fields) resolvePath(setting settings.Setting, name, text string) string {
	switch {
	case !setting.Is(settings.Path):
		return text
	case setting.Separator != "":
		key, path, _ := strings.Cut(text, setting.Separator)
		return key + setting.Separator + f.absolute(f.folders.config, path)
	case strings.Contains(text, "-----BEGIN"):
		f.fail("%q takes the path of a PEM file, not its content", name)
	case strings.Contains(text, "://"):
		return f.webURL(name, text)
	}
	return f.absolute(f.folders.config, text)
}

// commonSettings reads the settings of an API that every kind of entry shares. api is nil for the other kinds.
func (f *fields) commonSettings(server *Server, api *settings.API) {
	if api != nil {
		server.MaxResultBytes = api.MaxResultBytes
		server.CallTimeout = api.WithDefaults().Timeout + callTimeoutMargin
		if api.Timeout == settings.NoLimit {
			server.CallTimeout = math.MaxInt64
		}
		return
	}
	server.CallTimeout = f.seconds("callTimeout", server.CallTimeout)
	var common settings.API
	f.setting(settingOf("max-result-bytes"), &common)
	server.MaxResultBytes = common.MaxResultBytes
}
