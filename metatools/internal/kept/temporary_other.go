//go:build !windows

package kept

import "os"

// createTemporary returns a file that has no name, and so is gone once it is closed.
func createTemporary() (*os.File, error) {
	file, err := os.CreateTemp("", "duckfly-kept-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}
