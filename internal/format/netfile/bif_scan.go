package netfile

import (
	"fmt"
	"strconv"
	"strings"

	"credence/internal/halt"
)

// BIF's dialects differ in whether they write commas and bars, so these count
// as space.
const (
	bifSpace       = " \t\r\n\f,|"
	bifPunctuation = "{}()[];"
)

// bifScanner splits BIF into words and punctuation. It keeps its first error, and is then at the end of the text.
type bifScanner struct {
	stop halt.Signal
	text string
	// start and end enclose the current token, with its quotes.
	start, end int
	err        error
}

// fail does nothing with nil.
func (s *bifScanner) fail(err error) {
	if err != nil && s.err == nil {
		s.err, s.start, s.end = err, len(s.text), len(s.text)
	}
}

// token returns the current token, which is empty at the end of the text.
func (s *bifScanner) token() string { return s.text[s.start:s.end] }

// after returns the offset past the next closer, or the end of the text.
func (s *bifScanner) after(from int, closer string) int {
	if at := strings.Index(s.text[from:], closer); at >= 0 {
		return from + at + len(closer)
	}
	return len(s.text)
}

func (s *bifScanner) advance() {
	s.stop.Check()
	for s.start = s.end; s.start < len(s.text); s.start = s.end {
		switch rest := s.text[s.start:]; {
		case strings.IndexByte(bifSpace, rest[0]) >= 0:
			s.end++
		case strings.HasPrefix(rest, "//"):
			s.end = s.after(s.start, "\n")
		case strings.HasPrefix(rest, "/*"):
			s.end = s.after(s.start+2, "*/")
		case rest[0] == '"':
			s.end = s.after(s.start+1, `"`)
			return
		default:
			length := strings.IndexAny(rest, bifSpace+bifPunctuation+`"`)
			if length < 0 {
				length = len(rest)
			}
			s.end += max(length, 1)
			return
		}
	}
}

// accept moves past the current token if it is the keyword or punctuation.
func (s *bifScanner) accept(token string) bool {
	found := strings.EqualFold(s.token(), token)
	if found {
		s.advance()
	}
	return found
}

func (s *bifScanner) expect(tokens ...string) {
	for _, token := range tokens {
		if !s.accept(token) {
			s.unexpected(strconv.Quote(token))
		}
	}
}

func (s *bifScanner) unexpected(wanted string) {
	if s.token() == "" {
		s.fail(fmt.Errorf("the file is cut off; expected %s", wanted))
	}
	s.fail(fmt.Errorf("found %.40q; expected %s", s.token(), wanted))
}

// words returns the words up to closer, and moves past that.
func (s *bifScanner) words(closer string) (words []string) {
	for s.token() != "" && !strings.Contains(bifPunctuation, s.token()) {
		words = append(words, strings.Trim(s.token(), `"`))
		s.advance()
	}
	s.expect(closer)
	return words
}

// names returns the names up to closer, and moves past that. bnlearn's may hold
// spaces and brackets, and end at one of the separators. If such names do not
// fit, each word is one, as in the dialects that write no separators.
func (s *bifScanner) names(closer, separators string, fit func([]string) bool) []string {
	var words, phrases []string
	for first, last := s.start, s.start; s.token() != "" && s.token() != closer; s.advance() {
		if len(phrases) == 0 || strings.ContainsAny(s.text[last:s.start], separators) {
			first, phrases = s.start, append(phrases, "")
		}
		last, words = s.end, append(words, strings.Trim(s.token(), `"`))
		phrases[len(phrases)-1] = strings.Trim(s.text[first:last], `"`)
	}
	if fit(phrases) {
		words = phrases
	}
	s.expect(closer)
	return words
}

// skipProperties moves past properties, whose text is free up to a semicolon.
func (s *bifScanner) skipProperties() {
	for strings.EqualFold(s.token(), "property") {
		for s.end < len(s.text) && s.text[s.end] != ';' {
			if s.end++; s.text[s.end-1] == '"' {
				s.end = s.after(s.end, `"`)
			}
		}
		s.advance()
		s.accept(";")
	}
}
