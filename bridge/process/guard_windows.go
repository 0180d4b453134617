package process

import (
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/duckfly-mcp/duckfly-mcp/internal/batchfile"
)

// guard puts each child in a job object that only we hold. Windows kills a
// job's processes when its last handle closes, as it does when we die.
type guard struct{}

func (*guard) close() {}

func (*guard) start(cmd *exec.Cmd) (*tree, error) {
	// Suspended, the child cannot start a process before it is in the job.
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NO_WINDOW}
	if err := batchfile.Prepare(cmd); err != nil {
		return nil, err
	}
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	t := &tree{job: job}
	if err := t.start(cmd); err != nil {
		t.end()
		return nil, err
	}
	return t, nil
}

// tree is a child and its descendants.
type tree struct {
	job    windows.Handle
	ending sync.Once
}

func (t *tree) start(cmd *exec.Cmd) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(t.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	var joinErr error
	err := cmd.Process.WithHandle(func(handle uintptr) {
		joinErr = windows.AssignProcessToJobObject(t.job, windows.Handle(handle))
	})
	err = errors.Join(err, joinErr)
	if err == nil {
		err = resume(uint32(cmd.Process.Pid))
	}
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	return err
}

// resume wakes a suspended process's only thread, whose handle os/exec does not keep.
func resume(pid uint32) error {
	threads, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPTHREAD, 0)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(threads)
	entry := windows.ThreadEntry32{Size: uint32(unsafe.Sizeof(windows.ThreadEntry32{}))}
	err = windows.Thread32First(threads, &entry)
	for err == nil && entry.OwnerProcessID != pid {
		err = windows.Thread32Next(threads, &entry)
	}
	if err != nil {
		return err
	}
	thread, err := windows.OpenThread(windows.THREAD_SUSPEND_RESUME, false, entry.ThreadID)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(thread)
	_, err = windows.ResumeThread(thread)
	return err
}

// noteMembers does nothing: no process can leave its job.
func (*tree) noteMembers() {}

func (t *tree) end() {
	t.ending.Do(func() {
		_ = windows.TerminateJobObject(t.job, 1)
		_ = windows.CloseHandle(t.job)
	})
}

// awaitExit leaves the waiting to os.Process.Wait.
func awaitExit(int) {}

// newPipe returns our end and the child's. It is a named pipe because an anonymous one does not support deadlines.
func newPipe(toChild bool) (ours, theirs *os.File, err error) {
	const bufferBytes = 64 << 10
	name := `\\.\pipe\duckfly-mcp-` + rand.Text()
	var direction, access uint32 = windows.PIPE_ACCESS_INBOUND, windows.GENERIC_WRITE | windows.FILE_READ_ATTRIBUTES
	if toChild {
		direction, access = windows.PIPE_ACCESS_OUTBOUND, windows.GENERIC_READ|windows.FILE_WRITE_ATTRIBUTES
	}
	wide := windows.StringToUTF16Ptr(name)
	server, err := windows.CreateNamedPipe(wide, direction|windows.FILE_FLAG_OVERLAPPED|windows.FILE_FLAG_FIRST_PIPE_INSTANCE,
		windows.PIPE_TYPE_BYTE|windows.PIPE_REJECT_REMOTE_CLIENTS, 1, bufferBytes, bufferBytes, 0, nil)
	if err != nil {
		return nil, nil, err
	}
	client, err := windows.CreateFile(wide, access, 0, nil, windows.OPEN_EXISTING, 0, 0)
	if err != nil {
		_ = windows.CloseHandle(server)
		return nil, nil, err
	}
	return os.NewFile(uintptr(server), name), os.NewFile(uintptr(client), name), nil
}
