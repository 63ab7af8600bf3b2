// Package dashboard serves the web page that shows what the controller does and why.
//
// The page is static and the same for everyone, so it needs no token. All that it shows comes from the API, with the
// token that the user's link carries. Its scripts are plain ES modules under assets, served as they are written.
//
//   - core has requests, the session, addresses, formats, and dom.js, which applies a view as the smallest change of the page.
//   - pages and tabs are the views. Each has a load that fetches, and a view that describes.
//   - parts and charts are what the views are made of, and styles has a sheet for each, with the tokens in base.css.
//
// The scripts have JSDoc types, and the layout of Prettier at 130 columns with single quotes. Package cmd/browser tests them.
package dashboard

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"time"
)

// policy lets the page load only its own files, talk only to its own server, turn no string into markup, and be framed by nobody.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

//go:embed assets
var assets embed.FS

//go:embed index.html
var index string

// Handler serves the page at / and its files under /assets/, and answers 404 to any other path.
func Handler() http.Handler {
	files, version := readAssets()
	// A file's address changes with the contents of any, so a browser may keep it for good.
	base := "assets/" + version + "/"

	mux := http.NewServeMux()
	mux.Handle("GET /{$}", serve(file{"index.html", renderIndex(base, files)}, "no-cache"))
	for _, f := range files {
		mux.Handle("GET /"+base+f.name, serve(f, "max-age=31536000, immutable"))
	}
	return mux
}

type file struct {
	name    string
	content []byte
}

// readAssets returns the embedded files, and a digest of them all.
func readAssets() (files []file, version string) {
	digest := sha256.New()
	must(fs.WalkDir(assets, "assets", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := assets.ReadFile(name)
		fmt.Fprintln(digest, name, len(content))
		digest.Write(content)
		files = append(files, file{name[len("assets/"):], content})
		return err
	}))
	return files, fmt.Sprintf("%.6x", digest.Sum(nil))
}

// renderIndex lists every file in the page, so that a browser asks for all at once and not import by import.
func renderIndex(base string, files []file) []byte {
	byExtension := map[string][]string{}
	for _, f := range files {
		byExtension[path.Ext(f.name)] = append(byExtension[path.Ext(f.name)], base+f.name)
	}
	var page bytes.Buffer
	must(template.Must(template.New("index").Parse(index)).Execute(&page, map[string]any{
		"Base": base, "Styles": byExtension[".css"], "Modules": byExtension[".js"],
	}))
	return page.Bytes()
}

func serve(f file, caching string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		// The port has set these more strictly, beside the other headers that keep out other sites.
		w.Header().Set("Cache-Control", caching)
		w.Header().Set("Content-Security-Policy", policy)
		http.ServeContent(w, r, f.name, time.Time{}, bytes.NewReader(f.content))
	}
}

// must is for errors that only a fault in the embedded files could cause.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
