package blob

import "os"

// Scratch returns a new file on the store's disk, for the caller to remove. One
// that a crash leaves behind goes at the next start.
func (s *Store) Scratch() (*os.File, error) { return os.CreateTemp(s.incoming, "") }
