package web

import (
	"embed"
	"io/fs"
	"net/http"
	"path"
	"strconv"

	"github.com/cespare/xxhash/v2"
	"github.com/go-chi/chi/v5"
)

//go:embed assets
var assetFiles embed.FS

// asset is a file that pages load. Its version is in its address, so browsers may keep it for good.
type asset struct {
	contentType, version string
	content              []byte
}

var assets = map[string]asset{
	"app.css":  bundle("text/css; charset=utf-8", "*.css"),
	"app.js":   bundle("text/javascript; charset=utf-8", "*.js"),
	"icon.svg": bundle("image/svg+xml", "icon.svg"),
}

// bundle joins the embedded files that match a pattern, in name order.
func bundle(contentType, pattern string) asset {
	var content []byte
	names, _ := fs.Glob(assetFiles, path.Join("assets", pattern)) // the patterns are well formed
	for _, name := range names {
		part, _ := assetFiles.ReadFile(name) // an embedded file can always be read
		content = append(content, part...)
	}
	return asset{contentType, strconv.FormatUint(xxhash.Sum64(content), 36), content}
}

func (v *visit) assetLink(name string) string {
	return v.link("/assets/"+name, "v", assets[name].version)
}

func (s *site) asset(w http.ResponseWriter, r *http.Request) {
	file, ok := assets[chi.URLParam(r, "name")]
	if !ok {
		s.show(noSuchPage)(w, r)
		return
	}
	w.Header().Set("Content-Type", file.contentType)
	if r.URL.Query().Get("v") == file.version {
		w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	}
	_, _ = w.Write(file.content) // a client that has left needs no answer
}
