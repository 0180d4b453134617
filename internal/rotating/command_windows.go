package rotating

import (
	"context"
	"os/exec"
	"syscall"

	"github.com/duckfly-mcp/duckfly-mcp/internal/batchfile"
)

// prepare gives a script to cmd.exe as it is, since cmd.exe does not read the quoting that os/exec writes.
func (c *Command) prepare(ctx context.Context) *exec.Cmd {
	if len(c.Args) > 0 {
		cmd := exec.CommandContext(ctx, c.Args[0], c.Args[1:]...)
		cmd.Dir = c.Dir // A relative path starts there.
		if cmd.Err == nil {
			cmd.Err = batchfile.Prepare(cmd)
		}
		return cmd
	}
	cmd := exec.CommandContext(ctx, "cmd.exe")
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /d /s /c "` + c.Script + `"`}
	return cmd
}
