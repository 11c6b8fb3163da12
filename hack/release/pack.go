package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"time"
)

// packedAt is the time of every entry, so that an archive depends on its contents alone. A zip file cannot hold one before 1980.
var packedAt = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// entry is a file in an archive, or a symbolic link.
type entry struct {
	name    string
	content []byte
	linkTo  string
	mode    fs.FileMode
}

func packTar(entries []entry) ([]byte, error) {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	writer := tar.NewWriter(compressor)
	for _, one := range entries {
		header := &tar.Header{Name: one.name, Mode: int64(one.mode), Size: int64(len(one.content)), ModTime: packedAt}
		if one.linkTo != "" {
			header.Typeflag, header.Linkname = tar.TypeSymlink, one.linkTo
		}
		if err := writer.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := writer.Write(one.content); err != nil {
			return nil, err
		}
	}
	err := errors.Join(writer.Close(), compressor.Close())
	return packed.Bytes(), err
}

func packZip(entries []entry) ([]byte, error) {
	var packed bytes.Buffer
	writer := zip.NewWriter(&packed)
	for _, one := range entries {
		header := &zip.FileHeader{Name: one.name, Method: zip.Deflate, Modified: packedAt}
		header.SetMode(one.mode)
		file, err := writer.CreateHeader(header)
		if err != nil {
			return nil, err
		}
		if _, err := file.Write(one.content); err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return packed.Bytes(), err
}
