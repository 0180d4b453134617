package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/duckfly-mcp/duckfly-mcp/catalog"
	"github.com/duckfly-mcp/duckfly-mcp/internal/atomicfile"
	"github.com/duckfly-mcp/duckfly-mcp/internal/httpclient"
	"github.com/duckfly-mcp/duckfly-mcp/internal/jsonc"
	"github.com/duckfly-mcp/duckfly-mcp/internal/rawjson"
	"github.com/duckfly-mcp/duckfly-mcp/internal/textfile"
)

const (
	settingsPath     = ".duckfly-mcp.json"
	settingsFormat   = 1
	maxSettingsBytes = 1 << 20
)

// savedSettings is the file that the wizard saves. Every later release must open it.
type savedSettings struct {
	FormatVersion int `json:"formatVersion"`
	// Flags are by name, without the dashes.
	Flags map[string]settingValues `json:"flags"`
	// Unsaved are the secrets that were given but not kept.
	Unsaved []secretName `json:"unsavedSecrets,omitempty"`
}

// settingValues is one value or a list of them. People may write numbers and booleans without quotes.
type settingValues []string

func (v settingValues) MarshalJSON() ([]byte, error) {
	if len(v) == 1 {
		return json.Marshal(v[0])
	}
	return json.Marshal([]string(v))
}

func (v *settingValues) UnmarshalJSON(data []byte) error {
	items := []jsontext.Value{data}
	if jsontext.Value(data).Kind() == '[' {
		items = slices.Collect(rawjson.Elements(data))
	}
	for _, item := range items {
		switch item.Kind() {
		case '"':
			*v = append(*v, rawjson.String(item))
		case '0', 't', 'f':
			*v = append(*v, string(item))
		case 'n':
		default:
			return errors.ErrUnsupported
		}
	}
	return nil
}

func parseSettings(saved []byte) (*savedSettings, error) {
	text := textfile.Decode(saved)
	root, err := jsonc.Parse(text)
	if err != nil {
		return nil, err
	}
	root.Standardize() // It keeps every offset.
	data := root.Pack()
	var s savedSettings
	err = json.Unmarshal(data, &s, json.RejectUnknownMembers(true))
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return nil, jsonc.ErrorAt(text, int(syntax.ByteOffset), "a name is repeated, or a text is not valid Unicode")
	}
	_ = json.Unmarshal(rawjson.Get(data, "formatVersion"), &s.FormatVersion) // The decoder may have stopped before it.
	if s.FormatVersion > settingsFormat {
		return nil, fmt.Errorf("its formatVersion %d needs a newer %s", s.FormatVersion, program)
	}
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		fault := "has the wrong kind of value"
		if errors.Is(err, json.ErrUnknownName) {
			fault = `is unknown; settings go under "flags"`
		}
		return nil, jsonc.ErrorAt(text, int(wrong.ByteOffset), fmt.Sprintf("%q %s", wrong.JSONPointer.LastToken(), fault))
	}
	if err == nil && s.FormatVersion != settingsFormat {
		err = errors.New("it has no formatVersion")
	}
	return &s, err
}

// ownerOnlySettings are those that run a command, or send what a file holds.
func ownerOnlySettings() []string {
	return []string{"credential-command", "credential-file", "client-cert", "files"}
}

// readSettingsFile also reports whether the file is the user's own: private, and not a link.
func readSettingsFile() (data []byte, isOwn bool, err error) {
	file, err := os.Open(settingsPath)
	if err != nil {
		return nil, false, err
	}
	defer file.Close()
	opened, openedErr := file.Stat()
	named, namedErr := os.Lstat(settingsPath)
	isOwn = openedErr == nil && namedErr == nil && os.SameFile(opened, named) && isPrivate(file, opened)
	data, err = io.ReadAll(io.LimitReader(file, maxSettingsBytes+1))
	if len(data) > maxSettingsBytes {
		err = errors.New("it is larger than the limit of 1 MiB")
	}
	return data, isOwn, err
}

// useSavedSettings fills in what no flag or variable gave, if the run names no source and there is a file.
func (a *app) useSavedSettings(o *options) (used bool, err error) {
	if len(o.sources()) > 0 {
		return false, nil
	}
	data, isOwn, err := readSettingsFile()
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	var saved *savedSettings
	if err == nil {
		saved, err = parseSettings(data)
	}
	if err == nil {
		err = saved.checkNames()
	}
	if err != nil {
		return false, fmt.Errorf("cannot use %s: %w; correct it, or delete it to start again", settingsPath, err)
	}
	for _, name := range ownerOnlySettings() {
		if len(saved.Flags[name]) > 0 && !isOwn && (o.get(name) == nil || !o.get(name).given()) {
			return false, fmt.Errorf("%s has %q, which is used only from a file that you own and others cannot read, so that a cloned folder cannot run a command or send your files; "+
				"if you trust all that the file says, run %s", settingsPath, name, howToMakePrivate)
		}
	}
	withheld := saved.withholdSecrets(o)
	o.unsaved = saved.Unsaved
	for _, opt := range o.where(func(opt *option) bool { return !opt.given() }) {
		for _, value := range saved.Flags[opt.name] {
			if err := opt.add(value, fromSaved); err != nil {
				return false, err
			}
		}
	}
	if err := o.checkOneSource(); err != nil {
		return false, err
	}
	a.followLogFormat(o)
	a.notef("Using the settings in %s. Delete it to start again.", settingsPath)
	for _, why := range withheld {
		a.warnf("%s", why)
	}
	return true, nil
}

// checkNames refuses a name that the wizard cannot have saved: a misspelt "read-only" must not be ignored.
func (s *savedSettings) checkNames() error {
	var known []string
	for _, opt := range addAPIServerFlags(detachedOptions()).list {
		known = append(known, opt.name)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Flags)) {
		if !slices.Contains(known, name) {
			return fmt.Errorf("%q is not a setting%s", name, catalog.DidYouMean(name, known))
		}
	}
	return nil
}

// withholdSecrets drops the saved secrets that this run would send to another
// host than they were saved for, and says why.
func (s *savedSettings) withholdSecrets(o *options) (reasons []string) {
	apiSecrets := []string{
		"header", "credential", "credential-command", "credential-file", "upstream-client-id", "upstream-client-secret",
		"upstream-user", "upstream-password", "upstream-token-param", "client-cert", "client-key", "insecure",
	}
	for _, to := range []struct {
		flag    string
		secrets []string
	}{
		{"core-url", append([]string{"token"}, apiSecrets...)},
		{"upstream", apiSecrets},
		{"upstream-token-url", []string{"upstream-client-secret", "upstream-password", "upstream-token-param"}},
		{"upstream-issuer", []string{"upstream-client-secret"}},
		{"upstream-device-url", []string{"upstream-client-secret"}},
	} {
		opt, before := o.get(to.flag), s.Flags[to.flag]
		if !opt.given() || to.flag == "core-url" && len(before) == 0 {
			continue
		}
		if len(before) > 0 && httpclient.SameOrigin(httpclient.ParseWebURL(before[0]), httpclient.ParseWebURL(opt.values[0])) {
			continue
		}
		for _, name := range to.secrets {
			if len(s.Flags[name]) > 0 && !o.get(name).given() {
				delete(s.Flags, name)
				reasons = append(reasons, fmt.Sprintf("the saved --%s is not used, since it was not saved for this %s", name, opt.label()))
			}
		}
	}
	return reasons
}

// saveSettings writes down all that the run was given. Secrets from variables stay where they are.
func saveSettings(o *options, withSecrets bool) error {
	saved := savedSettings{FormatVersion: settingsFormat, Flags: map[string]settingValues{}}
	for _, opt := range o.where(func(opt *option) bool { return o.inForce(opt) && opt.group != groupRun }) {
		if opt.holdsSecret() && (!withSecrets || opt.origin == fromVariable) {
			saved.Unsaved = append(saved.Unsaved, opt.secretNames()...)
		} else {
			saved.Flags[opt.name] = opt.values
		}
	}
	data, err := indented(saved)
	if err != nil {
		return err
	}
	return atomicfile.WriteSecret(settingsPath, append(data, '\n'))
}
