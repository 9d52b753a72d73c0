package api

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	"jobsd/internal/auth"
	"jobsd/internal/belongings"
	"jobsd/internal/jobstore/history"
	"jobsd/internal/observe"
)

const uploadsPath = "/uploads/"

func (a *API) fileRoutes() []route {
	return []route{
		{method: http.MethodPost, pattern: "/files", needs: auth.ToReport, handle: a.uploadFile, readsQuery: true, streams: true},
		{method: http.MethodGet, pattern: "/files/{id}", needs: auth.ToRead, handle: a.downloadFile, streams: true},
		{method: http.MethodPost, pattern: "/upload-urls", needs: auth.ToReport, handle: a.createUploadURL},
		{method: http.MethodPut, pattern: uploadsPath + "{secret}", needs: auth.Public, handle: a.uploadOnce, readsQuery: true, streams: true},
		{method: http.MethodPost, pattern: uploadsPath + "{secret}", needs: auth.Public, handle: a.uploadOnce, readsQuery: true, streams: true},
	}
}

func (a *API) uploadFile(w http.ResponseWriter, r *http.Request) error {
	return receiveFile(w, r, a.Keeper.PutInput)
}

func (a *API) uploadOnce(w http.ResponseWriter, r *http.Request) error {
	return receiveFile(w, r, func(upload belongings.Upload) (history.Input, error) {
		return a.Keeper.PutInputOnce(pathValue(r, "secret"), upload)
	})
}

func receiveFile(w http.ResponseWriter, r *http.Request, put func(belongings.Upload) (history.Input, error)) error {
	params := observe.ReadParams(r.URL.RawQuery, "name")
	upload := belongings.Upload{Content: clientBody{r.Body}, Size: r.ContentLength, Name: params.One("name")}
	if err := params.Err(); err != nil {
		return err
	}
	input, err := put(upload)
	if err != nil {
		return fileProblem(err)
	}
	return reply(w, http.StatusCreated, struct {
		ID   string `json:"id"`
		Size int64  `json:"size"`
	}{input.ID, input.Size})
}

func (a *API) downloadFile(w http.ResponseWriter, r *http.Request) error {
	content, input, err := a.Keeper.OpenInput(pathValue(r, "id"))
	if err != nil {
		return fileProblem(err)
	}
	defer func() { _ = content.Close() }()
	header := w.Header()
	header.Set("Content-Type", "application/octet-stream")
	header.Set("Content-Length", strconv.FormatInt(input.Size, 10))
	header.Set("Content-Security-Policy", "sandbox")
	attach(header, cmp.Or(input.Name, input.ID))
	_, _ = io.Copy(w, content) // the length tells the client of a reply that ends early
	return nil
}

func (a *API) createUploadURL(w http.ResponseWriter, r *http.Request) error {
	if _, err := readJSON[struct{}](w, r); err != nil {
		return err
	}
	secret, expiresAt, err := a.Keeper.NewUploadURL()
	if err != nil {
		return err
	}
	return reply(w, http.StatusCreated, struct {
		URL       string    `json:"url"`
		ExpiresAt time.Time `json:"expires_at"`
	}{a.uploadOrigin(r) + Prefix + uploadsPath + secret, expiresAt})
}

// uploadOrigin is where the holder of an upload URL reaches the daemon: at
// public_url, else as the asker did, else, for an asker on a socket, at the listener.
func (a *API) uploadOrigin(r *http.Request) string {
	if a.Gate != nil {
		if site := a.Gate.Site(); site.Public != nil || auth.IdentityOf(r).Token == "" {
			return site.URL()
		}
	}
	if r.TLS != nil {
		return "https://" + r.Host
	}
	return "http://" + r.Host
}

func fileProblem(err error) error {
	if full, ok := errors.AsType[*belongings.NoRoomError](err); ok {
		return observe.NewProblem(http.StatusInsufficientStorage, "max_input_bytes_reached", full.Error())
	}
	switch {
	case errors.Is(err, belongings.ErrInputNotFound):
		return observe.NewProblem(http.StatusNotFound, "file_not_found", err.Error())
	case errors.Is(err, belongings.ErrUploadURL):
		return observe.NewProblem(http.StatusNotFound, "upload_url_not_found", err.Error())
	default:
		return err
	}
}
