// Package cmdline decides whether a shell command line may run without asking.
//
// A line is parsed into its commands, and each must match a Pattern. Only a small part of the shell's language is
// accepted: literal words, joined by pipes and lists, which bash and a POSIX sh read alike. Any other line matches
// nothing. A pattern's * stands only for ordinary arguments (wildcard.go). Line.Suggest chooses the patterns that a
// person is offered.
package cmdline

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// maxLineLength bounds the depth to which the parser recurses.
	maxLineLength = 8 << 10

	alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	// nameCharacters has no slash, since the file that a path names depends on the folder and on the project's content.
	nameCharacters = alphanumeric + "_.+-"
	// plainCharacters mean nothing to the shell, even outside quotes.
	plainCharacters = nameCharacters + "/:=,@%^"

	// shellWords are the builtins and keywords of bash and dash, but for cd, echo, pwd, true, false and kill. They can
	// change what a later name means, or evaluate a quoted argument, as `printf -v 'a[$(id)]' x` does.
	shellWords = ". alias bg bind break builtin caller case chdir command compgen complete compopt continue coproc " +
		"declare dirs disown do done elif else enable esac eval exec exit export fc fg fi for function getopts hash " +
		"help history if in jobs let local logout mapfile popd printf pushd read readarray readonly return select " +
		"set shift shopt source suspend test then time times trap type typeset ulimit umask unalias unset until " +
		"wait while"
)

// command is a program's name and its arguments, as the program gets them.
type command []string

// parse returns the commands of a line. It returns nil if the line does anything but run them.
func parse(line string) []command {
	statements := parseStatements(line)
	var commands []command
	for _, statement := range statements {
		found := commandsOf(statement)
		if found == nil {
			return nil
		}
		commands = append(commands, found...)
	}
	return commands
}

func parseStatements(line string) []*syntax.Stmt {
	// The parser and the shell differ over carriage returns, and over where a backslash joins two lines.
	isAmbiguous := strings.ContainsFunc(line, isUnprintable) || strings.Contains(line, "\\\n")
	if isAmbiguous || len(line) > maxLineLength || !utf8.ValidString(line) {
		return nil
	}
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(line), "")
	if err != nil || len(file.Last) > 0 {
		return nil
	}
	return file.Stmts
}

func isUnprintable(r rune) bool { return !unicode.IsPrint(r) && r != '\n' && r != '\t' }

func commandsOf(statement *syntax.Stmt) []command {
	if statement.Negated || statement.Background || statement.Coprocess || len(statement.Comments) > 0 {
		return nil
	}
	if slices.ContainsFunc(statement.Redirs, mayOpenFile) {
		return nil
	}
	switch node := statement.Cmd.(type) {
	case *syntax.CallExpr:
		if words := wordsOf(node); words != nil {
			return []command{words}
		}
	case *syntax.BinaryCmd:
		isKnown := node.Op == syntax.AndStmt || node.Op == syntax.OrStmt || node.Op == syntax.Pipe
		left := commandsOf(node.X)
		right := commandsOf(node.Y)
		if isKnown && left != nil && right != nil {
			return append(left, right...)
		}
	}
	return nil
}

// mayOpenFile is false only for a redirection that merges the two outputs, or that discards one.
func mayOpenFile(redirect *syntax.Redirect) bool {
	if redirect.N != nil && !isOutput(redirect.N.Value) {
		return true
	}
	switch redirect.Op {
	case syntax.DplOut:
		return !isOutput(redirect.Word.Lit())
	case syntax.RdrOut:
		return redirect.Word.Lit() != "/dev/null"
	default:
		return true
	}
}

func isOutput(descriptor string) bool { return descriptor == "1" || descriptor == "2" }

func wordsOf(call *syntax.CallExpr) command {
	if len(call.Assigns) > 0 {
		return nil
	}
	var words command
	for _, word := range call.Args {
		text, isLiteral := literal(word.Parts, isPlainUnquoted)
		if !isLiteral {
			return nil
		}
		words = append(words, text)
	}
	if len(words) == 0 || !isProgramName(words[0]) {
		return nil
	}
	return words
}

func isProgramName(name string) bool {
	return consistsOf(name, nameCharacters) && !slices.Contains(strings.Fields(shellWords), name)
}

func consistsOf(text, characters string) bool {
	return text != "" && strings.Trim(text, characters) == ""
}

// literal returns the text of a word's parts without their quotes. It reports false if the shell could change any.
func literal(parts []syntax.WordPart, isPlain func(string) bool) (string, bool) {
	var whole strings.Builder
	for _, part := range parts {
		text, isLiteral := literalPart(part, isPlain)
		if !isLiteral {
			return "", false
		}
		whole.WriteString(text)
	}
	return whole.String(), true
}

func literalPart(part syntax.WordPart, isPlain func(string) bool) (string, bool) {
	switch part := part.(type) {
	case *syntax.Lit:
		return part.Value, isPlain(part.Value)
	case *syntax.SglQuoted:
		return part.Value, !part.Dollar
	case *syntax.DblQuoted:
		text, isLiteral := literal(part.Parts, isPlainInQuotes)
		return text, isLiteral && !part.Dollar
	default:
		return "", false
	}
}

// isPlainUnquoted accepts a tilde only where it cannot name a home folder, as in HEAD~1.
func isPlainUnquoted(text string) bool {
	namesHome := strings.HasPrefix(text, "~") || strings.Contains(text, "=~") || strings.Contains(text, ":~")
	return !namesHome && consistsOf(text, plainCharacters+"~")
}

// isPlainInQuotes accepts a backslash only where it escapes nothing, as in "a\|b".
func isPlainInQuotes(text string) bool {
	return !strings.ContainsAny(text, "$`\"") && !strings.Contains(text, `\\`)
}
