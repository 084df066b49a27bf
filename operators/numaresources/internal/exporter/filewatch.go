package exporter

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/fsnotify/fsnotify"
	"k8s.io/klog/v2"
)

// watchPath calls changed when a file or the content of a directory changes, until ctx ends.
// It only makes the exporter prompt, so a node that has run out of inotify watches is no reason to stop.
func watchPath(ctx context.Context, path string, changed func()) {
	watcher, err := fsnotify.NewWatcher()
	if err == nil {
		context.AfterFunc(ctx, func() { _ = watcher.Close() })
		err = watcher.Add(path)
	}
	if err != nil {
		klog.FromContext(ctx).V(1).Info("Changes will be seen only at the next scan", "path", path, "err", err)
		return
	}
	go func() {
		for ctx.Err() == nil {
			select {
			case <-watcher.Events:
			case <-watcher.Errors: //nolint:errcheck // It means that events were lost, which calls for the same answer.
			}
			changed()
		}
	}()
}

// createNotifyFile makes the file that runtime hooks touch, and leaves one that exists as it is.
func createNotifyFile(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return fmt.Errorf("creating the notify file: %w", err)
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return fmt.Errorf("creating the notify file: %w", err)
	}
	return file.Close()
}
