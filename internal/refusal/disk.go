package refusal

import (
	"errors"
	"syscall"
)

// SQLite's codes for a write that found no room, from https://sqlite.org/rescode.html.
const sqliteFull, sqliteWriteFailed, sqliteSharedMemoryFailed = 13, 778, 4874

type sqliteError interface {
	error
	Code() int
}

// IsDiskFull reports whether a write to the database or to a file failed for
// want of room. SQLite gives a quota or a size limit as a plain failure to write.
func IsDiskFull(err error) bool {
	if failure, ok := errors.AsType[sqliteError](err); ok {
		code := failure.Code()
		return code == sqliteFull || code == sqliteWriteFailed || code == sqliteSharedMemoryFailed
	}
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}
