package sidecar

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
)

const routesFile = "ingresses.yaml"

// folder is the one that Traefik reads. It loads all of it again at any change.
type folder struct {
	path string
	// copied holds what the other folder had at the last copy.
	copied map[string][]byte
}

// write replaces a file at once, unless it holds that already.
func (f *folder) write(name string, data []byte) (written bool, err error) {
	if present, err := os.ReadFile(filepath.Join(f.path, name)); err == nil && bytes.Equal(present, data) {
		return false, nil
	}
	return true, f.replace(name, data)
}

func (f *folder) replace(name string, data []byte) error {
	draft := filepath.Join(f.path, ".draft")
	err := os.WriteFile(draft, data, 0o644) // Traefik may run as another user.
	if err == nil {
		err = os.Rename(draft, filepath.Join(f.path, name))
	}
	if err != nil {
		return fmt.Errorf("writing Traefik's routes: %w", err)
	}
	return nil
}

// copy brings the configuration files of another folder over whenever any file there has changed. That also has Traefik load a
// renewed certificate, which stays where it is.
func (f *folder) copy(from string) error {
	if from == "" {
		return nil
	}
	entries, err := os.ReadDir(from)
	if err != nil {
		return fmt.Errorf("reading the operator's files: %w", err)
	}
	files := map[string][]byte{}
	for _, entry := range entries {
		// The kubelet keeps its own folders there, and a file is missing for a moment while it swaps them.
		if data, err := os.ReadFile(filepath.Join(from, entry.Name())); err == nil {
			files[entry.Name()] = data
		}
	}
	if maps.EqualFunc(files, f.copied, bytes.Equal) {
		return nil
	}
	for name, data := range files {
		if strings.HasSuffix(name, ".yaml") {
			if err := f.replace(name, data); err != nil {
				return err
			}
		}
	}
	f.copied = files
	return nil
}
