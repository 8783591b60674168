package program

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// locate returns a program's absolute path. It finds what would keep the program from
// starting, since a robot may not reach that node for hours.
func locate(dir, name string) (path string, err error) {
	if !strings.Contains(name, "/") {
		if path, err = exec.LookPath(name); err != nil {
			return "", fmt.Errorf("there is no %s on the PATH; for a file of that name, write ./%s", name, name)
		}
	} else if path = name; !filepath.IsAbs(name) {
		path = filepath.Join(dir, name)
	}
	if path, err = filepath.Abs(path); err != nil {
		return "", err
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("there is no file %s", path)
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a file", path)
	}
	if _, err := exec.LookPath(path); err != nil {
		return "", fmt.Errorf("%s is not executable; run chmod +x on it, or put its interpreter first", path)
	}
	if err := checkFirstLine(path); err != nil {
		return "", fmt.Errorf("%s %w", path, err)
	}
	return path, nil
}

// checkFirstLine names the causes behind the kernel's "no such file" and "exec format error".
func checkFirstLine(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return nil // a binary may be executable and not readable
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 256)) // as much as Linux reads
	line, _, _ := strings.Cut(string(head), "\n")
	words := strings.Fields(strings.TrimPrefix(line, "#!"))
	switch {
	case strings.HasPrefix(line, "\x7fELF"):
		return nil
	case strings.HasPrefix(line, "\ufeff"):
		return errors.New("starts with a byte order mark, which hides its #! line; save it without one")
	case !strings.HasPrefix(line, "#!") || len(words) == 0:
		return errors.New("does not say what runs it; give it a first line such as #!/usr/bin/env python3")
	case strings.Contains(line, "\r"):
		return errors.New("has Windows line ends (CRLF), which break its #! line; save it with LF, or run dos2unix on it")
	}
	interpreter := words[0]
	if filepath.Base(interpreter) == "env" && len(words) == 2 && !strings.HasPrefix(words[1], "-") {
		interpreter = words[1]
	}
	if _, err := exec.LookPath(interpreter); err != nil {
		return fmt.Errorf("names %s in its #! line, which is not installed", interpreter)
	}
	return nil
}
