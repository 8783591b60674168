// Package textfile reads a file as editors and spreadsheets save one.
package textfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns a file's text, with each line ended by \n. The file is UTF-8, or
// what its byte-order mark says. An error leaves the path for the caller to add.
func Read(path string, maxBytes int) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", errors.Unwrap(err)
	}
	defer file.Close()
	decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	data, err := io.ReadAll(io.LimitReader(decoded, int64(maxBytes)+1))
	if err != nil {
		return "", cmp.Or(errors.Unwrap(err), err)
	}
	if len(data) > maxBytes {
		return "", fmt.Errorf("it is larger than the limit of %d MiB; keep a sample of its texts", maxBytes>>20)
	}
	if !utf8.Valid(data) || slices.Contains(data, 0) {
		return "", errors.New(`it is not UTF-8 text; save it as UTF-8, which a spreadsheet calls "CSV UTF-8"`)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), nil
}
