package batchfile

import (
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/windows"
)

// Prepare changes a command that names a batch file, so that the file gets its arguments unchanged.
// It leaves any other command alone. Set the command's Dir and SysProcAttr first.
func Prepare(cmd *exec.Cmd) error {
	script, err := locate(cmd)
	if err != nil {
		return err
	}
	if extension := strings.ToLower(filepath.Ext(script)); extension != ".cmd" && extension != ".bat" {
		return nil
	}
	line, err := commandLine(script, cmd.Args[1:])
	if err != nil {
		return err
	}
	system, err := windows.GetSystemDirectory()
	if err != nil {
		return err
	}
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = new(syscall.SysProcAttr)
	}
	cmd.Path, cmd.SysProcAttr.CmdLine = filepath.Join(system, "cmd.exe"), line
	return nil
}

// locate returns the absolute path, with its extension, of the file that cmd would run.
func locate(cmd *exec.Cmd) (string, error) {
	path := cmd.Path
	if filepath.VolumeName(path) == "" && !strings.HasPrefix(filepath.ToSlash(path), "/") {
		path = filepath.Join(cmd.Dir, path)
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return exec.LookPath(path)
}
