// Package smallfile reads the files that come with a model, whatever stands in their place.
package smallfile

import (
	"fmt"
	"os"
)

// Read is [os.ReadFile] for a regular file of up to limit bytes. It refuses any other
// before opening it, since a pipe would block and a device may never end.
func Read(path string, limit int64) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > limit:
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, limit>>20)
	}
	return os.ReadFile(path)
}
