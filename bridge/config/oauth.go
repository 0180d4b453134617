package config

import (
	"math"
	"strconv"

	"github.com/duckfly-mcp/duckfly-mcp/internal/parse"
	"github.com/duckfly-mcp/duckfly-mcp/settings"
)

// oauthFields returns the names that clients give a setting inside "oauth", ours first.
func oauthFields(flag string) []string {
	return map[string][]string{
		"upstream-client-id":           {"clientId"},
		"upstream-client-secret":       {"clientSecret"},
		"upstream-client-metadata-url": {"clientMetadataUrl"},
		"upstream-scope":               {"scopes", "scope"},
		"upstream-issuer":              {"issuer", "authServerMetadataUrl"},
		"upstream-auth-url":            {"authorizationUrl"},
		"upstream-device-url":          {"deviceAuthorizationUrl"},
		"upstream-token-url":           {"tokenUrl"},
		"upstream-redirect-url":        {"redirectUri", "redirectUrl"},
	}[flag]
}

// remoteName is a settings.API.Naming for the settings of a remote entry.
func remoteName(setting string) string {
	if names := oauthFields(setting); names != nil {
		return strconv.Quote("oauth." + names[0])
	}
	return settings.EntryName(setting)
}

// oauth reads the entry's "oauth" into api, and returns the names of its fields that have no effect.
func (f *fields) oauth(api *settings.API) (unknown []string) {
	m, ok := f.get("oauth")
	switch {
	case !ok || m.kind() == 't':
		return nil
	case m.kind() == 'f':
		api.Login.Off = true
		return nil
	case m.kind() != '{':
		f.fail(`"oauth" must be an object, as in {"clientId": "..."}, or false`)
		return nil
	}
	f.refuseNestedRestriction(m.name, m, 0)
	inner := &fields{members: m.members(), folders: f.folders, vars: f.vars, read: map[string]bool{}}
	api.Login.Off = inner.anyIs("enabled", false)
	inner.callbackPort(api)
	switch inner.text("grantType") {
	case "", "authorization_code":
	case "client_credentials":
		api.Login.AsClient = true
	default:
		inner.fail(`"grantType" must be "authorization_code" or "client_credentials"`)
	}
	for _, setting := range allSettings() {
		name := inner.first(oauthFields(setting.Flag)...)
		if name == "" {
			continue
		}
		field, _ := inner.get(name)
		inner.storeItems(field, setting.Parser(api))
	}
	if inner.problem != "" {
		f.fail(`in "oauth", %s`, inner.problem)
	}
	for _, field := range inner.members {
		if !inner.read[plainName(field.name)] && !isComment(field.name) {
			unknown = append(unknown, m.name+"."+field.name)
		}
	}
	return unknown
}

// callbackPort reads Claude Code's field, whose users have registered this URL.
func (f *fields) callbackPort(api *settings.API) {
	if f.first("callbackPort") == "" {
		return
	}
	var port int
	if err := parse.Number(&port, 1, math.MaxUint16)(f.text("callbackPort")); err != nil {
		f.fail(`"callbackPort" %v`, err)
	}
	api.Login.RedirectURL = "http://localhost:" + strconv.Itoa(port) + "/callback"
}
