package reach

import (
	"path/filepath"
	"slices"
	"strings"

	"patchbay/internal/text/textfile"
)

// layout is one kind of installation, whose programs lie in a folder just below its root.
type layout struct {
	// marks are what the root must have, and parts are what is opened in it. Settings, which may hold credentials,
	// are never among the parts.
	marks, parts string
	// variable, if not "", tells the programs where the root is.
	variable string
}

func layouts() []layout {
	return []layout{
		// A virtual environment, as venv, uv, pipx and Poetry make it.
		{marks: "pyvenv.cfg", parts: "pyvenv.cfg bin lib lib64 share"},
		// A conda environment.
		{marks: "conda-meta", parts: "bin lib lib64 libexec share ssl"},
		// Node, as nvm, fnm and its own archive have it.
		{marks: "bin/node include/node", parts: "bin lib"},
		// Python, as uv and pyenv have it.
		{marks: "bin/python3 include", parts: "bin lib lib64"},
		{marks: "bin/ruby lib/ruby", parts: "bin lib"},
		{marks: "bin/java release", parts: "bin lib conf release"},
		// These are pyenv, rbenv and nodenv, whose shims know their root.
		{marks: "shims versions", parts: "bin libexec plugins shims version versions pyenv.d rbenv.d nodenv.d"},
		{marks: "shims installs plugins", parts: "bin lib installs plugins shims", variable: "ASDF_DATA_DIR"},
		{marks: "shims installs", parts: "installs shims", variable: "MISE_DATA_DIR"},
		{marks: "bin/volta-shim tools", parts: "bin tools", variable: "VOLTA_HOME"},
	}
}

// homebrewParts are the folders of Homebrew that hold code and certificates.
const homebrewParts = "Cellar bin lib opt share etc/openssl@3 etc/ca-certificates"

// openInstallation opens the code that belongs with the programs in a real folder.
func (f *finder) openInstallation(dir string) {
	root := filepath.Dir(dir)
	f.followBasePython(root)
	if textfile.Within(f.project, dir) {
		return
	}
	if above, found := cutAtFolder(dir, "node_modules"); found {
		// A package finds what it depends on in any node_modules above it.
		f.openParts(above, "node_modules")
	}
	if above, found := cutAtFolder(dir, "Cellar"); found {
		f.openParts(above, homebrewParts)
	}
	if name := filepath.Base(dir); name != "bin" && name != "shims" {
		return
	}
	// All kinds of programs keep their things in these, whatever runtime has been unpacked there too.
	if root == f.userDir || root == realPath(filepath.Join(f.userDir, ".local")) {
		f.openPythonLibraries(root)
		f.openParts(root, "pyvenv.cfg")
		return
	}
	for _, kind := range layouts() {
		lacks := func(mark string) bool { return !exists(root, mark) }
		if slices.ContainsFunc(strings.Fields(kind.marks), lacks) {
			continue
		}
		f.openParts(root, kind.parts)
		if kind.variable != "" {
			f.set(kind.variable, root)
			f.openParts(f.userDir, ".tool-versions")
		}
	}
}

// cutAtFolder returns what lies above the outermost folder of a name in a path.
func cutAtFolder(path, name string) (string, bool) {
	above, _, found := strings.Cut(filepath.ToSlash(path)+"/", "/"+name+"/")
	return filepath.Clean(above + "/"), found
}

// openParts leaves out a part that is a link, since that could lead anywhere.
func (f *finder) openParts(root, parts string) {
	for part := range strings.FieldsSeq(parts) {
		f.openUnlinked(filepath.Join(root, part))
	}
}

func (f *finder) openUnlinked(path string) {
	if realPath(path) == path {
		f.open(path)
	}
}

// followBasePython follows a virtual environment to the Python that it was made from.
func (f *finder) followBasePython(root string) {
	for line := range strings.Lines(readHead(filepath.Join(root, "pyvenv.cfg"))) {
		key, value, _ := strings.Cut(line, "=")
		if strings.TrimSpace(key) == "home" {
			f.follow(filepath.Join(root, "bin", "python"))
			f.follow(filepath.Join(strings.TrimSpace(value), "python3"))
			return
		}
	}
}

// openPythonLibraries reports whether a real folder has any.
func (f *finder) openPythonLibraries(root string) bool {
	libraries := matching(filepath.Join(root, "lib"), "python3")
	for _, library := range libraries {
		f.openUnlinked(library)
	}
	return len(libraries) > 0
}

// openUserPackages opens what "pip install --user" has installed.
func (f *finder) openUserPackages() {
	base := realPath(f.shellDir("PYTHONUSERBASE", ".local"))
	if base != "" && f.openPythonLibraries(base) {
		f.set("PYTHONUSERBASE", base)
	}
}

// openManagedPythons opens the Pythons that uv has installed, so that it need not download one again.
func (f *finder) openManagedPythons() {
	const variable = "UV_PYTHON_INSTALL_DIR"
	dir := f.home.Shell.Get(variable)
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(f.shellDir("XDG_DATA_HOME", ".local/share"), "uv", "python")
	}
	if len(matching(dir, "cpython-")) > 0 {
		f.open(dir)
		f.set(variable, dir)
	}
}
