// Package documents splits YAML and JSON files into their documents, as kubectl does.
package documents

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// maxFileSize is several times a dump of the Nodes of the largest cluster.
const maxFileSize = 256 << 20

// lineEnds turns YAML's other line breaks into the only one after which the decoder looks for "---".
var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Document is one YAML document or JSON value of an input file.
type Document struct {
	// Source names the file, and the place in it from the second document on.
	Source string
	JSON   []byte
}

// Read returns the documents, other than empty ones, of files, of folders, and of stdin for the path "-".
func Read(stdin io.Reader, paths ...string) ([]Document, error) {
	var all []Document
	for _, path := range paths {
		files, err := filesAt(path)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			documents, err := readFile(stdin, file)
			if err != nil {
				return nil, err
			}
			all = append(all, documents...)
		}
	}
	return all, nil
}

// filesAt returns the path itself unless it is a folder. Like kubectl, it does not descend further.
func filesAt(path string) ([]string, error) {
	if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
		return []string{path}, nil //nolint:nilerr // Opening the file reports it.
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, entry := range entries {
		if !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(entry.Name())) {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s holds no .yaml, .yml or .json file", path)
	}
	return files, nil
}

// Name returns what messages call a path.
func Name(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

func readFile(stdin io.Reader, path string) ([]Document, error) {
	if path == "-" {
		return Split(stdin, Name(path))
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return Split(file, path)
}

// Split returns the documents, other than empty ones, of one file. A byte-order mark gives its encoding.
func Split(file io.Reader, name string) ([]Document, error) {
	raw, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	if len(raw) > maxFileSize {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", name, maxFileSize>>20)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	const sniffSize = 4096
	decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(lineEnds.Replace(string(text))), sniffSize)

	var documents []Document
	for number := 1; ; number++ {
		source := name
		if number > 1 {
			source = fmt.Sprintf("%s, document %d", name, number)
		}
		var document runtime.RawExtension
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", source, err)
		}
		if len(document.Raw) > 0 {
			documents = append(documents, Document{Source: source, JSON: document.Raw})
		}
	}
}
