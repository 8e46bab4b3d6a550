package config

import (
	"maps"
	"slices"
)

// replaced returns what the running process's config kept of its sources. It is empty unless this load is a reload.
func (l *loader) replaced() *loaded {
	if l.opts.Replaces == nil || l.opts.Replaces.loaded == nil {
		return &loaded{}
	}
	return l.opts.Replaces.loaded
}

// reportBlankFile handles a file of the folder that has no text, which is what a failed script leaves behind. If the
// file had text before this reload, it is refused, so that its connectors are not removed by accident.
func (l *loader) reportBlankFile(path string) {
	at := fileOrigin(path, 0, nil)
	if slices.Contains(l.replaced().nonBlankFiles, path) {
		l.refuse(nil, at, "has become empty, as if writing it had failed; if that is meant, remove the file or put a comment in it")
	} else {
		l.warnings.add(at, "is empty; if that is meant, remove the file or put a comment in it")
	}
}

// ignoreRemovedConnectors ignores the variables of a connector that is no longer in the files. A running process cannot
// unset its variables, so otherwise a reload could never remove a connector whose secret is in a variable.
func (l *loader) ignoreRemovedConnectors() {
	for _, name := range l.values.names([]string{connectorsKey}) {
		wasInFiles := l.replaced().everInFiles[envSpelling(name)]
		if wasInFiles && !l.fileHasConnector(name) && !l.isGiven(connectorPath(name, "topics")) {
			at, _ := l.firstGiven([]string{connectorsKey, name})
			l.warnings.add(at, "is for a connector that was removed; unset it before the next start")
			l.values.remove([]string{connectorsKey, name})
		}
	}
}

func (l *loader) everInFiles() map[string]bool {
	names := map[string]bool{}
	maps.Copy(names, l.replaced().everInFiles)
	for _, name := range l.values.names([]string{connectorsKey}) {
		if l.fileHasConnector(name) {
			names[envSpelling(name)] = true
		}
	}
	return names
}
