package watch

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Only the kinds of file that people write count as source. A program that keeps its logs or its data beside its code
// would otherwise restart itself without end.
const (
	sourceExtensions = ".py .pyi .pyx .js .mjs .cjs .jsx .ts .mts .cts .tsx .vue .svelte .go .rs .rb .php .java .kt " +
		".kts .scala .groovy .clj .cs .fs .swift .c .h .cc .cpp .hpp .zig .dart .ex .exs .erl .hs .ml .lua .pl .r " +
		".jl .sh .bash .ps1 .sql .graphql .proto .toml .yaml .yml .j2 .jinja .tmpl .jar .dll .exe .wasm"
	sourceNames    = "package.json tsconfig.json deno.json composer.json go.mod requirements.txt Gemfile .env"
	ignoredFolders = "node_modules __pycache__ site-packages __pypackages__"
	// These files mark a Python environment, a conda environment and a cache such as Cargo's, under any name.
	ignoredFolderMarks = "pyvenv.cfg conda-meta CACHEDIR.TAG"
)

func isListed(list, word string) bool { return slices.Contains(strings.Fields(list), word) }

// mayBeSource judges a file by its name. One without an extension is source if it is a program.
func mayBeSource(name string) bool {
	if isListed(sourceNames, name) {
		return true
	}
	// Editors give such names to their locks, backups and drafts.
	if strings.HasPrefix(name, ".") || strings.HasPrefix(name, "#") || strings.HasSuffix(name, "~") {
		return false
	}
	extension := strings.ToLower(filepath.Ext(name))
	return extension == "" || isListed(sourceExtensions, extension)
}

func isSource(info fs.FileInfo) bool {
	const executable = 0o111
	name := info.Name()
	isKnown := filepath.Ext(name) != "" || isListed(sourceNames, name)
	return info.Mode().IsRegular() && mayBeSource(name) && (isKnown || info.Mode()&executable != 0)
}

func isIgnoredFolder(path string) bool {
	name := filepath.Base(path)
	if strings.HasPrefix(name, ".") || isListed(ignoredFolders, name) {
		return true
	}
	for mark := range strings.FieldsSeq(ignoredFolderMarks) {
		if _, err := os.Lstat(filepath.Join(path, mark)); err == nil {
			return true
		}
	}
	return false
}
