package egress

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"testing/fstest"

	"golang.org/x/sys/unix"
)

// These are the first arguments with which the test binary plays another part.
const (
	asLauncher = "as-launcher"
	asServer   = "as-server"
)

func TestMain(m *testing.M) {
	var err error
	switch {
	case len(os.Args) > 2 && os.Args[1] == asLauncher:
		err = playLauncher(os.Args[2:])
	case len(os.Args) > 2 && os.Args[1] == asServer:
		err = playServer(os.Args[2])
	default:
		os.Exit(m.Run())
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func playLauncher(command []string) error {
	if err := Enter(); err != nil {
		return err
	}
	return syscall.Exec(command[0], command, os.Environ())
}

// playServer prints who it is, and what comes of reaching the test's origin directly and through the proxy.
func playServer(origin string) error {
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		return err
	}
	_, err = net.Dial("tcp", origin)
	fmt.Printf("%suid=%d directly: %v\n", status, os.Getuid(), err)
	proxy, err := url.Parse(os.Getenv("http_proxy"))
	if err != nil {
		return err
	}
	client := http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy)}}
	response, err := client.Get("http://" + origin)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(os.Stdout, response.Body)
	return err
}

// start runs cmd in a namespace, and returns the outcome of Open.
func start(t *testing.T, cmd *exec.Cmd, gate *Gate) error {
	t.Cleanup(gate.Close)
	if err := cmd.Start(); err != nil {
		t.Skip(gate.Explain(err))
	}
	return gate.Open()
}

func TestTheProxyIsTheOnlyWayOut(t *testing.T) {
	self, err := os.Executable()
	must(t, err)
	origin := newOrigin(t)
	var output bytes.Buffer
	cmd := exec.CommandContext(t.Context(), self, asLauncher, self, asServer, origin)
	cmd.Stdout = &output
	gate, err := Prepare(cmd, Options{Hosts: []string{origin}, Report: func(text string) { t.Error(text) }})
	must(t, err)
	err = start(t, cmd, gate)
	waitErr := cmd.Wait()
	if _, ok := errors.AsType[*UnavailableError](err); ok && forbiddingSetting(os.DirFS(settingsDir)) != "" {
		t.Skip(err)
	}
	must(t, errors.Join(err, waitErr))
	contains(t, output.String(), fmt.Sprintf("uid=%d ", os.Getuid()), "connection refused", "origin saw "+origin)
	for _, set := range []string{"Inh", "Prm", "Eff", "Bnd", "Amb"} {
		contains(t, output.String(), "Cap"+set+":\t0000000000000000\n")
	}
}

// Under Ubuntu's AppArmor rule the namespaces are made, and the launcher has no capability in them.
func TestALauncherWithoutCapabilitiesStartsNothing(t *testing.T) {
	self, err := os.Executable()
	must(t, err)
	var output bytes.Buffer
	cmd := exec.CommandContext(t.Context(), self, asLauncher, self, asServer, newOrigin(t))
	cmd.Stdout = &output
	gate, err := Prepare(cmd, Options{})
	must(t, err)
	cmd.SysProcAttr.AmbientCaps = nil
	// Root would get them all at the exec.
	cmd.SysProcAttr.UidMappings[0].ContainerID = 1
	err = start(t, cmd, gate)
	if _, ok := errors.AsType[*UnavailableError](err); !ok || cmd.Wait() == nil {
		t.Fatalf("got %v", err)
	}
	contains(t, err.Error(), "--network")
	lacks(t, output.String(), "uid=")
}

func TestALauncherThatDiesEndsTheWait(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "/bin/sh", "-c", "exit")
	gate, err := Prepare(cmd, Options{})
	must(t, err)
	contains(t, fmt.Sprint(start(t, cmd, gate)), "the launcher ended")
	must(t, cmd.Wait())
}

func TestOnlyARefusalIsBlamedOnNamespaces(t *testing.T) {
	tests := map[syscall.Errno]bool{unix.EPERM: true, unix.ENOSPC: true, unix.ENOENT: false, unix.EMFILE: false}
	for errno, want := range tests {
		err := (&Gate{}).Explain(&os.PathError{Op: "fork/exec", Err: errno})
		if _, got := errors.AsType[*UnavailableError](err); got != want {
			t.Errorf("%v became %v", errno, err)
		}
	}
}

func TestTheSettingThatForbidsNamespacesIsNamed(t *testing.T) {
	tests := []struct{ file, value, want string }{
		{file: "user/max_user_namespaces", value: "0", want: "user.max_user_namespaces is 0"},
		{file: "kernel/unprivileged_userns_clone", value: "0", want: "kernel.unprivileged_userns_clone is 0"},
		{file: "kernel/apparmor_restrict_unprivileged_userns", value: "1", want: "AppArmor forbids"},
		{file: "kernel/apparmor_restrict_unprivileged_userns", value: "0", want: "(the failure), as containers"},
	}
	for _, test := range tests {
		settings := fstest.MapFS{test.file: {Data: []byte(test.value + "\n")}}
		contains(t, unavailable(settings, "the failure").Error(), test.want, "--network")
	}
}
