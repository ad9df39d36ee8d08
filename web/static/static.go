// Package static embeds the styles, scripts and vendored libraries.
package static

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"sync"
)

// Files holds the assets.
//
//go:embed *.css *.js *.svg lib
var Files embed.FS

// Prefix returns the assets' path below the site's root. It holds a hash of
// them all, so browsers may keep them for ever.
var Prefix = sync.OnceValue(func() string {
	digest := sha256.New()
	// Embedded files cannot fail to read.
	_ = fs.WalkDir(Files, ".", func(path string, _ fs.DirEntry, _ error) error {
		content, _ := Files.ReadFile(path)
		digest.Write(content)
		return nil
	})
	return "static/" + hex.EncodeToString(digest.Sum(nil)[:6]) + "/"
})
