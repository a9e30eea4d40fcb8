package changes

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
	"patchbay/internal/text/sanitize"
	"patchbay/internal/text/textfile"
	"patchbay/mcp/tool"
)

const (
	formatName    = "patchbay-tools"
	formatVersion = 1
	maxFileSize   = 64 << 20
	// A snapshot is for a repository, so it is as readable as the other files there.
	fileMode   = 0o666
	folderMode = 0o777
)

type toolsByServer map[string][]tool.Definition

// file is a snapshot as it was read.
type file struct {
	path string
	raw  []byte
	text string
	// servers is nil if the file is missing or blank.
	servers toolsByServer
}

func readFile(path string) (file, error) {
	stored := file{path: path}
	var err error
	stored.raw, err = textfile.ReadBytes(path, maxFileSize)
	if textfile.Missing(err) {
		return stored, nil
	}
	if err == nil {
		stored.text, err = textfile.Decode(stored.raw)
	}
	if err == nil && strings.TrimSpace(stored.text) != "" {
		stored.servers, err = parseFile(stored.text)
	}
	if err != nil {
		return file{}, fmt.Errorf("cannot read the snapshot %s: %w", path, err)
	}
	return stored, nil
}

func parseFile(text string) (toolsByServer, error) {
	const startAgain = "Restore it, or delete it and run with --update"
	if err := checkSyntax(text); err != nil {
		return nil, err
	}
	fields := jsontext.Fields(gjson.Parse(text))
	version := fields["version"]
	switch {
	case fields["format"].Str != formatName:
		return nil, errors.New("it is some other JSON file; give --snapshot a file of its own")
	case version.Num > formatVersion:
		return nil, fmt.Errorf("it has version %s, from a newer patchbay; upgrade patchbay", version.Raw)
	case version.Num != formatVersion || !fields["servers"].IsObject():
		return nil, errors.New(`its "version" or its "servers" is damaged. ` + startAgain)
	}
	servers := toolsByServer{}
	for name, server := range jsontext.Members(fields["servers"]) {
		tools, err := parseTools(server.Get("tools"))
		if _, isRepeated := servers[name]; isRepeated {
			err = errors.New("it is there twice")
		}
		if err != nil {
			return nil, fmt.Errorf("server %q is damaged: %w. %s", name, err, startAgain)
		}
		servers[name] = tools
	}
	return servers, nil
}

func checkSyntax(text string) error {
	err := json.Unmarshal([]byte(text), new(json.RawMessage))
	syntax, isSyntax := errors.AsType[*json.SyntaxError](err)
	if !isSyntax {
		return err
	}
	for i, line := range strings.Split(text, "\n") {
		marker := line[:min(len(line), len("======="))]
		if marker == "<<<<<<<" || marker == "=======" || marker == ">>>>>>>" {
			return fmt.Errorf("line %d is from a merge conflict. Keep either side, then run with --update", i+1)
		}
	}
	line := 1 + strings.Count(text[:max(0, syntax.Offset-1)], "\n")
	return fmt.Errorf("line %d is not JSON (%w). Mend it, or delete the file and run with --update", line, err)
}

func parseTools(listed gjson.Result) ([]tool.Definition, error) {
	if !listed.IsObject() {
		return nil, errors.New(`it has no "tools"`)
	}
	var tools []tool.Definition
	seen := map[string]bool{}
	for name, body := range jsontext.Members(listed) {
		if seen[name] || !body.IsObject() {
			return nil, fmt.Errorf("tool %q is there twice, or is not an object", name)
		}
		seen[name] = true
		members := rawMembers(body)
		members["name"] = jsontext.Quote(name)
		definition, err := tool.ParseDefinition(gjson.Parse(sortedObject(members)))
		if err != nil {
			return nil, err
		}
		tools = append(tools, definition)
	}
	return tools, nil
}

func rawMembers(object gjson.Result) map[string]string {
	members := map[string]string{}
	for key, value := range jsontext.Members(object) {
		members[key] = value.Raw
	}
	return members
}

// format spells out the characters that would hide from a reviewer.
func format(servers toolsByServer) string {
	entries := map[string]string{}
	for name, tools := range servers {
		bodies := map[string]string{}
		for _, definition := range tools {
			members := rawMembers(gjson.Parse(definition.Raw))
			delete(members, "name")
			bodies[definition.Name] = sortedObject(members)
		}
		entries[name] = `{"tools":` + sortedObject(bodies) + "}"
	}
	var document jsontext.Object
	document.Set("format", jsontext.Quote(formatName))
	document.Set("version", strconv.Itoa(formatVersion))
	document.Set("servers", sortedObject(entries))
	return jsontext.Indent(sanitize.JSON(document.String())) + "\n"
}

// save keeps the file's encoding and line endings. It leaves the file alone if only its layout would change, since a
// project's formatter may have been over it.
func (f file) save(servers toolsByServer) error {
	text := format(servers)
	if f.servers != nil && spell(gjson.Parse(text)) == spell(gjson.Parse(f.text)) {
		return nil
	}
	if strings.Contains(f.text, "\r\n") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	data, err := textfile.EncodeLike(f.raw, text)
	if err == nil && len(data) > maxFileSize {
		err = fmt.Errorf("it would be larger than %d MiB; give each server a file of its own", maxFileSize>>20)
	}
	if err == nil {
		saving := textfile.SaveOptions{FileMode: fileMode, FolderMode: folderMode, ThroughHardLinks: true}
		err = saving.Save(f.path, data)
	}
	if err != nil {
		return fmt.Errorf("cannot write the snapshot %s: %w", f.path, err)
	}
	return nil
}
