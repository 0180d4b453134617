package atomicfile

import (
	"errors"
	"os"
	"testing"
	"time"

	"golang.org/x/sys/windows"
)

// e2e/platforms runs this under Wine.
func TestOpenWaitsForARename(t *testing.T) {
	file, err := os.CreateTemp("", "atomicfile") // Wine 8 cannot remove a t.TempDir.
	if err != nil {
		t.Fatal(err)
	}
	file.Close()
	path := file.Name()
	defer os.Remove(path)

	// A rename holds the file in this way.
	const shareAll = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	renaming, err := windows.CreateFile(windows.StringToUTF16Ptr(path), windows.DELETE, shareAll, nil, windows.OPEN_EXISTING, 0, 0)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := os.Open(path); !errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
		t.Errorf("os.Open gave %v", err)
	}
	time.AfterFunc(20*time.Millisecond, func() { windows.CloseHandle(renaming) })
	file, err = Open(path)
	if err != nil {
		t.Fatal(err)
	}
	file.Close()
}
