// Package atomicfile replaces small files so that a kill leaves the old one or the new one whole.
package atomicfile

import (
	"errors"
	"os"
)

// Write replaces a file. With isDurable, the new one's contents also outlast a power cut.
func Write(path string, content []byte, isDurable bool) error {
	file, err := os.Create(path + ".tmp")
	if err != nil {
		return err
	}
	if _, err = file.Write(content); err == nil && isDurable {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(path+".tmp", path)
}
