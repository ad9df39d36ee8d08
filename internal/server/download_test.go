package server

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/labstack/echo/v4"
)

func TestAFailedDownloadCannotPassForAFile(t *testing.T) {
	for _, sent := range []int{0, 10, 1 << 20} {
		e := echo.New()
		e.HTTPErrorHandler = peoplePages{}.showError
		e.GET("/api/file", download{"a.csv", mimeCSV, func(w io.Writer) error {
			if sent > 0 {
				must(w.Write(make([]byte, sent)))
			}
			return errors.New("on purpose")
		}}.send)
		site := httptest.NewServer(e)
		defer site.Close()
		response, err := http.Get(site.URL + "/api/file")
		if err == nil {
			defer response.Body.Close()
			_, err = io.Copy(io.Discard, response.Body)
		}
		if sent > 0 && err == nil {
			t.Errorf("after %d bytes the file looks whole", sent)
		}
		if sent == 0 && (response.StatusCode != http.StatusInternalServerError || response.Header.Get(echo.HeaderContentDisposition) != "") {
			t.Errorf("before any byte the answer is %s, %v", response.Status, response.Header)
		}
	}
}
