package exporter

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"k8s.io/klog/v2"
	"sigs.k8s.io/yaml"

	"github.com/nodeworks-operators/nodeworks/operators/numaresources/pkg/exporterconfig"
)

// maxFileSize is four times what a ConfigMap can hold.
const maxFileSize = 4 << 20

// ReadFile reads a file of settings, and refuses one that is far too large to be that.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("%s is larger than %d MiB", path, maxFileSize>>20)
	}
	return data, err
}

// LoadConfig reads the config file once. A missing file is an empty one.
func LoadConfig(logger klog.Logger, path string) (exporterconfig.Config, error) {
	file := configFile{path: path}
	err := file.refresh(logger)
	return file.config, err
}

// configFile keeps the last good content of the config file.
type configFile struct {
	path   string
	data   []byte
	config exporterconfig.Config
}

// refresh reads the file again. On an error, config stays as it was.
func (f *configFile) refresh(logger klog.Logger) error {
	data, err := ReadFile(f.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("reading the config file: %w", err)
	}
	if bytes.Equal(data, f.data) {
		return nil
	}
	var config exporterconfig.Config
	if err := yaml.Unmarshal(data, &config); err != nil {
		return fmt.Errorf("reading %s: %w", f.path, err)
	}
	if err := config.Validate(); err != nil {
		return fmt.Errorf("reading %s: %w", f.path, err)
	}
	// The stock exporter takes files with unknown keys, so they are only pointed out.
	if err := yaml.UnmarshalStrict(data, new(exporterconfig.Config)); err != nil {
		logger.Error(err, "Part of the config file is ignored", "path", f.path)
	}
	logger.Info("Loaded the config file", "path", f.path)
	f.data, f.config = data, config
	return nil
}
