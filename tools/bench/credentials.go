package main

import (
	"cmp"
	"fmt"

	"github.com/kballard/go-shellquote"
)

// credentialScenarios show what credentials add to a call, since each reply is searched for them.
func credentialScenarios() []scenario {
	// These are made up, in the usual forms. The mock API reads none of them.
	const (
		key    = "made_up_51Mq8ZtL2eC39HqLyjWDarjtT1zdp7dc"
		jwt    = "eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJiZW5jaCIsImV4cCI6NDEwMjQ0NDgwMH0.Qk9x-7mZ_2pL4wT8vN1rY6cH3sJ5dF0gA-bE9uK2iO7qW4xM"
		uuid   = "7c9e6679-7425-40de-944b-e07fc1f90ae7"
		bearer = "header:Authorization:Bearer="
		// saveLogin writes the file that the login command would.
		saveLogin = `mkdir -p logins && echo '{"formatVersion":1,"server":"{upstream}","accessToken":"` + jwt + `","refreshToken":"` + key +
			`"}' > logins/$(printf %s {upstream} | sha256sum | cut -c1-32).json`
	)
	contenders := []contender{{name: "none", command: uncutCommand}}
	for _, c := range []struct{ name, flags, setup string }{
		{name: "bearer", flags: "--credential " + bearer + key},
		{name: "three headers", flags: "--header X-Api-Key:" + uuid + " --header X-Token:" + jwt + " --header X-Secret:wJalr/K7MD+NG/bPxRf+CYzEX9m/2LEk"},
		{name: "a password that the data has as a word", flags: "--header X-Password:quick"},
		{name: "login", flags: `--state-dir "$XDG_STATE_HOME"`, setup: saveLogin},
		{name: "command", flags: "--credential-command '" + bearer + "echo " + jwt + "'"},
		{name: "file", flags: "--credential-file " + bearer + `"$XDG_STATE_HOME/token"`, setup: "echo " + jwt + " > token"},
		{name: "cookies", flags: "--cookies --header Cookie:sessionid=" + uuid},
	} {
		// The dry run shows that the calls will carry a credential.
		script := fmt.Sprintf(`(cd "$XDG_STATE_HOME" && %s) && "$1" call --spec "$3" --dry-run getItems %s | grep -q hidden && exec "$@" %[2]s`, cmp.Or(c.setup, "true"), c.flags)
		contenders = append(contenders, contender{name: c.name, command: shellquote.Join("sh", "-c", script, "sh") + " " + uncutCommand})
	}
	var all []scenario
	for _, size := range []int{kb, 40 * kb, mb} {
		all = append(all, scenario{name: "credentials, " + sizeName(size), clients: usualClients, replyBytes: size, contenders: contenders})
	}
	return all
}
