package models

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/internal/disk/checksum"
	"github.com/sapwood/sapwood/models/internal/hub"
)

// identify sets the Origin and Identity of the model at path.
func identify(model *checkpoint.Checkpoint, path string, weights []*os.File) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	identity := sha256.New()
	fmt.Fprintf(identity, "%+v\n", model.Config)
	for _, file := range weights {
		if err := fingerprint(identity, file); err != nil {
			return err
		}
	}
	place, _ := hub.Place(path)
	model.Origin, model.Identity = cmp.Or(place, path), hex.EncodeToString(identity.Sum(nil))
	return nil
}

// fingerprint writes what tells a file from any other: its place on the hub or else
// its real path and time, its size, the hash that it is stored under, and a few
// samples of it. The samples catch a replaced file where times are fixed, as in
// reproducible container images.
func fingerprint(to io.Writer, file *os.File) error {
	const samples, sampleSize = 8, 256
	path, err := filepath.Abs(file.Name())
	if err != nil {
		return err
	}
	info, err := file.Stat()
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
	fmt.Fprintf(to, "%q %d %s%s\n", place, info.Size(), edition, checksum.Digest(path))
	for i := range int64(samples) {
		if _, err := io.Copy(to, io.NewSectionReader(file, info.Size()/samples*i, sampleSize)); err != nil {
			return err
		}
	}
	return nil
}
