//go:build interop && linux && (amd64 || arm64)

package confine_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	. "patchbay/internal/test/kit"
)

const nodeScript = `node -e '
const fs = require("fs"), os = require("os"), { spawn, execSync } = require("child_process");
const file = os.tmpdir() + "/file";
fs.writeFileSync(file, "x"); fs.chmodSync(file, 0o755); fs.utimesSync(file, 1, 1); fs.copyFileSync(file, file + "2");
if (!(process.memoryUsage().heapUsed > 0 && process.memoryUsage.rss() > 0)) process.exit(1);
fs.watch(".").close(); os.cpus(); os.userInfo(); execSync("true");
spawn("sleep", ["60"]).on("exit", () => console.log("worked")).kill();
'`

// npmScript installs a package whose program is not yet executable, as many are published.
const npmScript = `cd && mkdir tool && cd tool &&
echo '{"name": "tool", "version": "1.0.0", "bin": "main.js"}' > package.json &&
printf '#!/usr/bin/env node\nconsole.log("worked")' > main.js &&
npm pack --silent && cd .. && npx --offline --yes --package ./tool/tool-1.0.0.tgz tool`

const pythonScript = `python3 -c '
import asyncio, os, shutil, sqlite3, ssl, tempfile, venv
folder = tempfile.mkdtemp()
shutil.copy2("file", folder)
venv.create(folder + "/venv")
sqlite3.connect(folder + "/db").execute("create table t (c)")
async def main():
    child = await asyncio.create_subprocess_exec("sleep", "60")
    child.terminate()
    await child.wait()
asyncio.run(main())
print("worked")
'`

const gitScript = `cd && git init -q repo && cd repo && echo text > file && git add file &&
git -c user.name=a -c user.email=a@example.test commit -qm worked && git gc -q &&
git clone -q . ../copy && git -C ../copy log`

func TestInteropRuntimesWorkConfined(t *testing.T) {
	scripts := map[string]string{"node": nodeScript, "npm": npmScript, "python3": pythonScript, "git": gitScript}
	for program, script := range scripts {
		for _, version := range []int{2, 6} {
			t.Run(fmt.Sprint(program, " on Landlock ", version), func(t *testing.T) {
				s := newScene(t)
				s.version = min(s.version, version)
				s.policy.Private += " with spaces"
				path, err := exec.LookPath(program)
				Must(t, err)
				prefix := filepath.Dir(filepath.Dir(path))
				if prefix != "/" {
					s.policy.Readable = append(s.policy.Readable, prefix)
				}
				Contains(t, s.shell("("+script+") && echo ended well"), "worked\n", "ended well")
			})
		}
	}
}
