package storage

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"
)

// A store of objects has no directories, so the functions here do nothing for a remote path.

func isLocalDirectory(path string) bool {
	info, err := os.Stat(path)
	return schemeOf(path) == "" && err == nil && info.IsDir()
}

// syncDirectories makes the names in directories outlast a loss of power, where the file system has a way to.
func syncDirectories(directories ...string) error {
	var group errgroup.Group
	group.SetLimit(parallelMoves) // a file system commits concurrent requests together
	for _, directory := range directories {
		if schemeOf(directory) == "" && runtime.GOOS != "windows" {
			group.Go(func() error { return syncDirectory(directory) })
		}
	}
	return group.Wait()
}

func syncDirectory(directory string) error {
	handle, err := os.Open(directory)
	if err == nil {
		err = errors.Join(handle.Sync(), handle.Close())
	}
	harmless := []error{fs.ErrNotExist, fs.ErrPermission, errors.ErrUnsupported, syscall.EINVAL}
	if slices.ContainsFunc(harmless, func(kind error) bool { return errors.Is(err, kind) }) {
		return nil
	}
	return err
}

func removeIfEmpty(directories ...string) {
	for _, directory := range directories {
		if schemeOf(directory) == "" {
			_ = syscall.Rmdir(directory) // unlike os.Remove, it spares a link
		}
	}
}

// tidier returns a function that removes a directory and those above it, if they do not exist yet and are empty by then.
func tidier(directory string) func() {
	var missing []string
	for schemeOf(directory) == "" && !slices.Contains(missing, directory) && !isLocalDirectory(directory) {
		missing, directory = append(missing, directory), filepath.Dir(directory)
	}
	return func() { removeIfEmpty(missing...) }
}

// clearTemporaries removes what writers of single files left in a directory when they died.
func clearTemporaries(directory string) {
	if schemeOf(directory) != "" {
		return
	}
	listed, _ := os.ReadDir(directory) // if this fails, the write either says why or does not need it
	files := entries{}
	for _, entry := range listed {
		if strings.HasPrefix(entry.Name(), temporaryPrefix) {
			if info, err := entry.Info(); err == nil {
				files[entry.Name()] = localFile(entry.Name(), info)
			}
		}
	}
	abandoned := abandonedAmong(files)
	for name := range files {
		if abandoned[writerOf(name)] {
			_ = os.Remove(filepath.Join(directory, name))
		}
	}
}
