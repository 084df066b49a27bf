package podrunner

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// mount is a volume as one container sees it.
type mount struct {
	// path is in the container, and local is what is behind it.
	path, local string
	// dir is the whole volume, of which local may be a subPath.
	dir    string
	volume corev1.Volume
}

func (l *Launch) mountVolumes(ctx context.Context) error {
	for _, wanted := range l.container.spec.VolumeMounts {
		i := slices.IndexFunc(l.Pod.Spec.Volumes, func(volume corev1.Volume) bool { return volume.Name == wanted.Name })
		if i < 0 {
			return fmt.Errorf("the pod has no volume %s", wanted.Name)
		}
		dir, err := l.volumeDir(l.Pod.Spec.Volumes[i], wanted.SubPath)
		if err != nil {
			return fmt.Errorf("volume %s: %w", wanted.Name, err)
		}
		l.mounts = append(l.mounts, mount{path: path.Clean(wanted.MountPath), local: filepath.Join(dir, wanted.SubPath), dir: dir, volume: l.Pod.Spec.Volumes[i]})
	}
	slices.SortFunc(l.mounts, func(a, b mount) int { return cmp.Compare(len(b.path), len(a.path)) })
	return l.writeVolumes(ctx)
}

func (l *Launch) volumeDir(volume corev1.Volume, subPath string) (string, error) {
	pod := l.container.pod
	switch {
	case volume.HostPath != nil:
		return pod.hostPath(volume.HostPath)
	case volume.EmptyDir != nil:
		dir := filepath.Join(pod.dir, "shared", volume.Name)
		return dir, os.MkdirAll(filepath.Join(dir, subPath), 0o700)
	}
	// Each container gets a copy, because the paths inside the files map by its mounts.
	dir := filepath.Join(pod.dir, "volumes", l.container.spec.Name, volume.Name)
	return dir, os.MkdirAll(dir, 0o700)
}

func (p *Pod) hostPath(source *corev1.HostPathVolumeSource) (string, error) {
	var local string
	if mapping := p.runner.options.HostPath; mapping != nil {
		local = mapping(p.Object.Spec.NodeName, source.Path)
	}
	local = cmp.Or(local, filepath.Join(p.runner.cluster.Dir, "nodes", p.Object.Spec.NodeName, path.Clean("/"+source.Path)))
	_, err := os.Stat(local)
	if !errors.Is(err, os.ErrNotExist) {
		return local, err
	}
	switch ptr.Deref(source.Type, corev1.HostPathUnset) {
	case corev1.HostPathUnset, corev1.HostPathDirectoryOrCreate:
		return local, os.MkdirAll(local, 0o700)
	case corev1.HostPathFileOrCreate:
		return local, writeFile(local, nil)
	default:
		return "", fmt.Errorf("node %s has no %s %s", p.Object.Spec.NodeName, *source.Type, source.Path)
	}
}

// writeVolumes brings the volumes that come from the API server up to date.
func (l *Launch) writeVolumes(ctx context.Context) error {
	pod := l.container.pod
	for _, m := range l.mounts {
		var data files
		var err error
		switch source := m.volume.VolumeSource; {
		case source.HostPath != nil, source.EmptyDir != nil:
			continue
		case source.ConfigMap != nil:
			data, err = pod.configMap(ctx, source.ConfigMap.Name, source.ConfigMap.Items, source.ConfigMap.Optional)
		case source.Secret != nil:
			data, err = pod.secret(ctx, source.Secret.SecretName, source.Secret.Items, source.Secret.Optional)
		case source.DownwardAPI != nil:
			data, err = pod.downward(source.DownwardAPI.Items)
		case source.Projected != nil:
			data, err = pod.projected(ctx, source.Projected.Sources)
		default:
			err = errors.New("the pod runner does not simulate its type")
		}
		if err == nil {
			err = l.writeFiles(m.dir, data)
		}
		if err != nil {
			return fmt.Errorf("volume %s: %w", m.volume.Name, err)
		}
	}
	return nil
}

// writeFiles makes dir hold these files and no others.
func (l *Launch) writeFiles(dir string, data files) error {
	for name, content := range data {
		if utf8.Valid(content) {
			content = []byte(l.mapText(string(content)))
		}
		if err := writeFile(filepath.Join(dir, name), content); err != nil {
			return err
		}
	}
	return filepath.WalkDir(dir, func(file string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if _, wanted := data[file[len(dir)+1:]]; !wanted {
			return os.Remove(file)
		}
		return nil
	})
}

// writeFile replaces a file in one step, and only if it differs, so that a watcher sees real changes alone.
func writeFile(name string, content []byte) error {
	if existing, err := os.ReadFile(name); err == nil && bytes.Equal(existing, content) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(name+".new", content, 0o600); err != nil {
		return err
	}
	return os.Rename(name+".new", name)
}
