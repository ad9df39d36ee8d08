package server

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/labstack/echo/v4"

	"credence/internal/auth"
	"credence/internal/db"
)

func TestADownloadEndsWithItsLease(t *testing.T) {
	database := must(db.Open(t.Context(), filepath.Join(t.TempDir(), "db")))
	s := common{withdrawn: database.Withdrawn}
	defer database.Close()
	var signedOut atomic.Bool
	holds := func(context.Context) error {
		if signedOut.Load() {
			return auth.ErrUnknown
		}
		return nil
	}
	e := echo.New()
	e.GET("/", func(c echo.Context) error {
		return s.while(c, holds, func(c echo.Context) (err error) {
			for endless := make([]byte, 1<<16); err == nil; {
				_, err = c.Response().Write(endless)
			}
			return nil
		})
	})
	site := httptest.NewServer(e)
	defer site.Close()
	response, err := http.Get(site.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	signedOut.Store(true)
	if err := database.DeleteSession(t.Context(), ""); err != nil {
		t.Fatal(err)
	}
	if _, err := io.Copy(io.Discard, response.Body); err == nil {
		t.Error("the download looks whole")
	}
}
