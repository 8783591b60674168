package models

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/internal/disk/checksum"
	"github.com/sapwood/sapwood/models/internal/hub"
)

// identify describes the tensors of the model at path, which are in these files. If it
// gave another Identity for the same model, every user's weights would be converted again.
func identify(path string, c checkpoint.Config, tensors checkpoint.Tensors, files []*os.File) (checkpoint.Weights, error) {
	w := checkpoint.Weights{Tensors: tensors, Verify: verifier(files)}
	path, err := filepath.Abs(path)
	if err != nil {
		return w, err
	}
	place, _ := hub.Place(path)
	w.Origin = cmp.Or(place, path)
	identity := sha256.New()
	fmt.Fprintln(identity, spell(c))
	for _, file := range files {
		info, err := file.Stat()
		if err != nil {
			return w, err
		}
		if err := fingerprint(identity, file, info); err != nil {
			return w, err
		}
		w.Digests += checksum.Digest(file.Name())
		if info.ModTime().After(w.Modified) {
			w.Modified = info.ModTime()
		}
	}
	w.Identity = hex.EncodeToString(identity.Sum(nil))
	return w, nil
}

// spell prints a config as %+v does. The fields after QKNorm are left out where they are
// zero, so that a field for a new family changes no other model's identity.
func spell(c checkpoint.Config) string {
	var fields []string
	optional := false
	for field, value := range reflect.ValueOf(c).Fields() {
		if !optional || !value.IsZero() {
			fields = append(fields, fmt.Sprintf("%s:%+v", field.Name, value))
		}
		optional = optional || field.Name == "QKNorm"
	}
	return "{" + strings.Join(fields, " ") + "}"
}

// fingerprint writes what tells a file from any other: its place on the hub or else
// its real path and time, its size, and a few samples of it. The samples catch a
// replaced file where times are fixed, as in reproducible container images.
func fingerprint(to io.Writer, file *os.File, info os.FileInfo) error {
	const samples, sampleSize = 8, 256
	path, err := filepath.Abs(file.Name())
	if err != nil {
		return err
	}
	place, edition := hub.Place(path)
	if place == "" {
		if place, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
		edition = fmt.Sprint(info.ModTime().UnixNano())
	}
	fmt.Fprintf(to, "%q %d %s\n", place, info.Size(), edition)
	for i := range int64(samples) {
		if _, err := io.Copy(to, io.NewSectionReader(file, info.Size()/samples*i, sampleSize)); err != nil {
			return err
		}
	}
	return nil
}
