package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// joinOptionalValues turns "--snapshot FILE" into "--snapshot=FILE", the only
// way in which pflag takes a value that may be left out.
func joinOptionalValues(root *cobra.Command, args []string) []string {
	cmd, joined := root, make([]string, 0, len(args))
	subcommand := func(word string) int {
		return slices.IndexFunc(root.Commands(), func(sub *cobra.Command) bool { return cmd == root && sub.Name() == word })
	}
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg == "--" {
			return append(joined, args[i:]...)
		}
		if sub := subcommand(arg); sub >= 0 {
			cmd = root.Commands()[sub]
		}
		name, isFlag := strings.CutPrefix(arg, "--")
		flag := cmd.Flags().Lookup(name)
		if !isFlag || flag == nil || flag.Value.Type() == "bool" || i+1 == len(args) {
			joined = append(joined, arg)
			continue
		}
		next := args[i+1]
		takesArguments := strings.Contains(strings.TrimSuffix(cmd.Use, " [flags]"), " ")
		isValue := !strings.HasPrefix(next, "-") && subcommand(next) < 0 && (!takesArguments || looksLikeFile(next))
		// "--token --port 1" lacks a value; pflag would take "--port" for the token.
		nextName, _, _ := strings.Cut(strings.TrimPrefix(next, "--"), "=")
		switch {
		case flag.NoOptDefVal == "" && strings.HasPrefix(next, "--") && cmd.Flags().Lookup(nextName) != nil:
			arg += "="
		case flag.NoOptDefVal == "" || isValue:
			arg += "=" + next
			i++
		}
		joined = append(joined, arg)
	}
	return joined
}

// looksLikeFile tells a file's name from a tool's name, a query or JSON.
func looksLikeFile(word string) bool {
	info, err := os.Stat(word)
	return err == nil && !info.IsDir() || strings.HasSuffix(word, ".json")
}
