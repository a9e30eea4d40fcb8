//go:build linux || darwin

package shared

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"patchbay/internal/settings"
)

// The package kit depends on this one, so these tests do without it.
func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestOnlyAPrivateFolderWillDo(t *testing.T) {
	root := t.TempDir()
	must(t, os.Mkdir(filepath.Join(root, "private"), privateFolder))
	must(t, os.Mkdir(filepath.Join(root, "open"), privateFolder))
	must(t, os.Chmod(filepath.Join(root, "open"), 0o710))
	must(t, os.Symlink("private", filepath.Join(root, "link")))
	must(t, checkPrivate(filepath.Join(root, "private"), os.Geteuid()))
	tests := []struct {
		dir, want string
		user      int
	}{
		{dir: "private", user: os.Geteuid() + 1, want: "another user"},
		{dir: "open", user: os.Geteuid(), want: "mode 700"},
		{dir: "link", user: os.Geteuid(), want: "not a link"},
	}
	for _, test := range tests {
		err := checkPrivate(filepath.Join(root, test.dir), test.user)
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v", test.dir, err)
		}
	}
}

func TestBothEndsKnowTheirPeer(t *testing.T) {
	home := settings.Home{Dir: t.TempDir()}
	listener, err := Listen(t.Context(), home)
	must(t, err)
	defer listener.Close()
	conn, err := dial(t.Context(), placeOf(home))
	must(t, err)
	defer conn.Close()
	caller, err := listener.Accept()
	must(t, err)
	defer caller.Close()
	if checkPeer(conn, os.Geteuid()+1) == nil || checkPeer(caller.Conn, os.Geteuid()+1) == nil {
		t.Error("this user passed for another")
	}
}

func TestOnlyThisBuildDelegates(t *testing.T) {
	home := settings.Home{Dir: t.TempDir()}
	listener, err := Listen(t.Context(), home)
	must(t, err)
	defer listener.Close()
	for build, valid := range map[string]bool{listener.build: true, "another": false, "": false} {
		conn, err := dial(t.Context(), placeOf(home))
		must(t, err)
		_, err = conn.Write([]byte(`{"action":"attach","build":"` + build + `","launch":{}}` + "\n"))
		must(t, err)
		caller, err := listener.Accept()
		must(t, err)
		_, delegation, err := caller.ReadRequest()
		must(t, err)
		if delegation.Valid() != valid {
			t.Errorf("build %q: Valid is %t", build, !valid)
		}
		must(t, conn.Close())
		must(t, caller.Close())
	}
}
