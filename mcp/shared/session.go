package shared

import (
	"bufio"
	"errors"
	"net"
)

// Session is a caller's connection to one shared server. It reads and writes MCP with the framing of stdio.
// Closing it cancels the caller's requests, and leaves the server running.
type Session struct {
	Welcome

	conn   net.Conn
	reader *bufio.Reader
	log    func(LogLine)
	// unread is the part of the reader's buffer that Read has not handed out yet.
	unread []byte
	inLine bool
	end    *EndError
}

// Read returns the lines of MCP, and passes log lines to the function that Attach was given.
// Its only error is an *EndError.
func (s *Session) Read(p []byte) (int, error) {
	for len(s.unread) == 0 {
		if s.end != nil {
			return 0, s.end
		}
		if err := s.advance(); err != nil {
			s.end = &EndError{Reason: "the background process that held it has ended", HolderGone: true}
		}
	}
	count := copy(p, s.unread)
	s.unread = s.unread[count:]
	return count, nil
}

// advance reads one event, or the next piece of a line of MCP.
func (s *Session) advance() error {
	first, err := s.reader.Peek(1)
	if err != nil {
		return err
	}
	if !s.inLine && first[0] == eventMark {
		return s.readEvent()
	}
	piece, err := s.reader.ReadSlice('\n')
	s.inLine = errors.Is(err, bufio.ErrBufferFull)
	if err != nil && !s.inLine {
		return err
	}
	s.unread = piece
	return nil
}

func (s *Session) readEvent() error {
	if _, err := s.reader.Discard(1); err != nil {
		return err
	}
	event, err := readLine[Event](s.reader)
	if err != nil {
		return err
	}
	if event.Log != nil {
		s.log(*event.Log)
	}
	s.end = event.End
	return nil
}

// Write sends lines of MCP.
func (s *Session) Write(p []byte) (int, error) { return s.conn.Write(p) }

// Close leaves the server. It interrupts Read and Write, and may be called more than once.
func (s *Session) Close() error {
	if err := s.conn.Close(); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}
