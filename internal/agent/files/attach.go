package files

import (
	"context"
	"errors"
	"fmt"

	"patchbay/internal/agent/llm"
	"patchbay/internal/settings"
	"patchbay/internal/text/textfile"
)

const maxAttachedTextBytes = 256 << 10

// Attachment is a file that goes with a person's message.
type Attachment struct {
	Name string
	// Text is the content of a file that is no image.
	Text   string
	Images []llm.Image
}

// Attach reads the files that a message mentions, and passes over the names that are not those of files.
// It refuses a file that read_file could not read unasked, since a mention may be part of a text that was pasted.
func (f Files) Attach(ctx context.Context, names []string) ([]Attachment, error) {
	s, err := f.open(ctx)
	if err != nil {
		return nil, err
	}
	defer s.close()
	var attachments []Attachment
	for _, name := range names {
		if !s.isFile(name) {
			continue
		}
		attachment, err := s.attach(ctx, name)
		if err != nil {
			return nil, fmt.Errorf("cannot attach @%s: %w", name, err)
		}
		attachments = append(attachments, attachment)
	}
	return attachments, nil
}

func (s *session) isFile(name string) bool {
	path := s.absolute(settings.ExpandTilde(name, s.guard.Home))
	return textfile.IsFile(path)
}

func (s *session) attach(ctx context.Context, name string) (Attachment, error) {
	at, err := s.locate(name)
	if err != nil {
		return Attachment{}, err
	}
	if err := s.checkAttachable(at); err != nil {
		return Attachment{}, err
	}
	data, err := readWhole(ctx, at.volume, at.name)
	if err != nil {
		return Attachment{}, err
	}
	text, err := textfile.Decode(data)
	if err != nil {
		image, isImage := llm.NewImage(data)
		if !isImage {
			return Attachment{}, errNotShowable
		}
		return Attachment{Name: at.shown(), Images: []llm.Image{image}}, nil
	}
	if len(text) > maxAttachedTextBytes {
		return Attachment{}, fmt.Errorf("it is larger than %d KiB. Leave out the @, and the agent can read it in parts",
			maxAttachedTextBytes>>10)
	}
	return Attachment{Name: at.shown(), Text: text}, nil
}

func (s *session) checkAttachable(at place) error {
	const advice = ". Leave out the @, and the agent can ask you to let it read the file"
	effect := s.guard.check(at, Read)
	switch {
	case effect.Denied != "":
		return errors.New(effect.Denied)
	case effect.Interrupt != "":
		return errors.New(effect.Interrupt + advice)
	case effect.Protected != "":
		return errors.New(effect.Protected + advice)
	default:
		return nil
	}
}
