package changes_test

import (
	"strings"
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/internal/text/redact"
	"patchbay/mcp/tool/changes"
)

const (
	snapshotFile = "out/tools.json"
	// firstVersion is a file as the first release with snapshots wrote it.
	firstVersion = `{
  "format": "patchbay-tools",
  "version": 1,
  "servers": {
    "s": {
      "tools": {
        "a": {
          "description": "Hidden\u202e."
        },
        "b": {
          "inputSchema": {
            "default": {
              "enum": [2, 1]
            },
            "required": ["x", "y"]
          }
        }
      }
    }
  }
}
`
)

func listed(t *testing.T) []changes.Server {
	tools := parse(t, `{"inputSchema":{"required":["y","x"],"default":{"enum":[2.0,1]}},"name":"b","icons":[]}`,
		`{"name":"a","description":"Hidden\u202e.","_meta":{"build":7}}`)
	return []changes.Server{{Name: "s", Tools: tools}}
}

func TestASnapshotIsSortedAndShowsHiddenCharacters(t *testing.T) {
	w := NewWorld(t)
	snapshot := changes.Snapshot{Path: w.Path(snapshotFile)}
	_, err := snapshot.Compare(listed(t))
	Fails(t, err, "there is no snapshot", "--update")
	_, err = snapshot.Update(listed(t))
	Must(t, err)
	Equal(t, w.Read(snapshotFile), firstVersion)
}

func TestASnapshotKeepsTheFormInWhichItWasSaved(t *testing.T) {
	forms := map[string]func(string) string{
		"plain": func(text string) string { return text },
		"CRLF":  func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"BOM":   func(text string) string { return "\ufeff" + text },
	}
	for name, saved := range forms {
		t.Run(name, func(t *testing.T) {
			w := NewWorld(t)
			w.Write(snapshotFile, saved(strings.Replace(firstVersion, "Hidden", "Old", 1)))
			found, err := changes.Snapshot{Path: w.Path(snapshotFile)}.Update(listed(t))
			Must(t, err)
			Equal(t, summary(found["s"]), "a has another description")
			Equal(t, w.Read(snapshotFile), saved(firstVersion))
		})
	}
}

func TestAFileThatIsNoSnapshotIsExplainedAndLeftAlone(t *testing.T) {
	edited := func(old, with string) string { return strings.Replace(firstVersion, old, with, 1) }
	for want, text := range map[string]string{
		"line 3 is from a merge conflict": edited(`  "version"`, "<<<<<<< HEAD\n"),
		"line 3 is not JSON":              edited(`1,`, `1,,`),
		"from a newer patchbay":           edited(`1,`, `2,`),
		`tool "a" is there twice`:         edited(`"b"`, `"a"`),
		`it has no "tools"`:               edited(`"tools"`, `"tool"`),
		"some other JSON file":            `{"name":"shop","version":1}`,
	} {
		w := NewWorld(t)
		w.Write(snapshotFile, text)
		_, err := changes.Snapshot{Path: w.Path(snapshotFile)}.Update(listed(t))
		Fails(t, err, want, "tools.json")
		Equal(t, w.Read(snapshotFile), text)
	}
}

func TestASnapshotIsTheSameOnAnotherMachine(t *testing.T) {
	w := NewWorld(t)
	for _, home := range []string{"/home/first", "/srv/ci"} {
		secret := "s3cr3t-" + home[len(home)-2:] + "-value"
		secrets := &redact.Redactor{}
		secrets.AddSecret("KEY", secret)
		text := strings.NewReplacer("~", home, "?", secret).Replace("~/app/x, ~/apple and ? in file://~.")
		servers := []changes.Server{{Name: "s", Tools: parse(t, `{"name":"a","description":"`+text+`"}`)}}
		snapshot := changes.Snapshot{Path: w.Path(snapshotFile), Secrets: secrets, Home: home, Project: home + "/app"}
		_, err := snapshot.Update(servers)
		Must(t, err)
		Contains(t, w.Read(snapshotFile), "${PROJECT}/x, ${HOME}/apple and "+redact.Mask("KEY")+" in file://${HOME}.")
		found, err := snapshot.Compare(servers)
		Must(t, err)
		Equal(t, summary(found["s"]), "")
	}
}

func TestTheScopeSaysWhichServersCount(t *testing.T) {
	w := NewWorld(t)
	w.Write(snapshotFile, firstVersion)
	other := []changes.Server{{Name: "other", Tools: listed(t)[0].Tools[:1]}}
	snapshot := changes.Snapshot{Path: w.Path(snapshotFile), Scope: changes.UnnamedServer}
	found, err := snapshot.Compare(other)
	Must(t, err)
	Equal(t, summary(found["other"]), "!a was removed")

	snapshot.Scope = changes.NamedServer
	_, err = snapshot.Compare(other)
	Fails(t, err, `has no server "other" (it has: s)`)
	_, err = snapshot.Update(other)
	Must(t, err)

	snapshot.Scope = changes.AllServers
	found, err = snapshot.Update([]changes.Server{{Name: "s", Unlisted: true}})
	Must(t, err)
	Equal(t, summary(found["other"]), "!the server was removed")
	Equal(t, w.Read(snapshotFile), firstVersion)
}
