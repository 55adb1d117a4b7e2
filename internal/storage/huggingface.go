package storage

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"strings"
)

// maxHubResponse bounds an answer of the Hub's API. A page of a thousand entries has under a megabyte.
const maxHubResponse = 64 << 20

// HuggingFaceConfig says how to reach the Hugging Face Hub. What is left empty comes from HF_ENDPOINT and HF_TOKEN.
type HuggingFaceConfig struct {
	Endpoint  string
	Token     string `json:"-"`
	Anonymous bool   // send no token
}

// hub is the backend for hf://datasets/OWNER/NAME[@REVISION]/path. A listing resolves the revision to a
// commit, which is the Version of its files and is what they are read from, so a push does not disturb a query.
type hub struct {
	web *web
	HuggingFaceConfig
}

func newHub(w *web) hub {
	config := w.config.HuggingFace
	config.Endpoint = strings.TrimRight(cmp.Or(config.Endpoint, os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/")
	config.Token = strings.TrimSpace(cmp.Or(config.Token, os.Getenv("HF_TOKEN")))
	if config.Anonymous {
		config.Token = ""
	}
	return hub{w, config}
}

// snapshot is a data set at one revision.
type snapshot struct {
	hub
	root     string // how its paths start, with the last slash
	name     string // OWNER/NAME, escaped
	revision string
}

func (h hub) parse(path string) (snapshot, error) {
	parts := strings.SplitN(path[len("hf://"):], "/", 4)
	if len(parts) < 3 || parts[0] != "datasets" || parts[1] == "" || parts[2] == "" || IsGlob(parts[1]+parts[2]) {
		return snapshot{}, errors.New("write a Hugging Face path as hf://datasets/OWNER/NAME[@REVISION]/path")
	}
	name, revision, _ := strings.Cut(parts[2], "@")
	if revision == "~parquet" { // the branch where the Hub keeps its conversion of every data set
		revision = "refs/convert/parquet"
	}
	revision = strings.NewReplacer("%2F", "/", "%2f", "/").Replace(cmp.Or(revision, "main"))
	return snapshot{h, "hf://" + strings.Join(parts[:3], "/") + "/", escapePath(parts[1] + "/" + name), revision}, nil
}

func escapePath(path string) string { return (&url.URL{Path: path}).EscapedPath() }

func (h hub) list(ctx context.Context, pattern string) ([]File, error) {
	s, err := h.parse(pattern)
	if err != nil {
		return nil, err
	}
	var commit struct{ SHA string }
	_, err = s.call(ctx, s.api("revision")+"?expand=sha", &commit)
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("%w: check the data set's name and revision, and set HF_TOKEN if it is private", err)
	case err != nil:
		return nil, err
	case commit.SHA == "":
		return nil, errors.New("the Hub names no commit for the revision")
	}
	if s.revision = commit.SHA; pattern+"/" == s.root {
		pattern = s.root
	}
	return listTree(ctx, s, s.root, pattern)
}

func (h hub) open(ctx context.Context, file File) (Reader, error) {
	return h.web.newReader(ctx, h, file), nil
}

func (h hub) get(ctx context.Context, file File, r Range) (io.ReadCloser, error) {
	s, err := h.parse(file.Path)
	if err != nil {
		return nil, err
	}
	s.revision = file.Version
	body, err := h.web.read(ctx, s.resolve(file.Path), File{Size: file.Size}, r)
	if errors.Is(err, fs.ErrPermission) {
		err = fmt.Errorf("%w: accept the data set's conditions on its page, and set HF_TOKEN", err)
	}
	return body, err
}

func (s snapshot) api(what string) string {
	return s.Endpoint + "/api/datasets/" + s.name + "/" + what + "/" + url.PathEscape(s.revision)
}

func (s snapshot) resolve(path string) resource {
	return resource{s.Endpoint + "/datasets/" + s.name + "/resolve/" + url.PathEscape(s.revision) + "/" +
		escapePath(strings.TrimPrefix(path, s.root)), s.Token}
}

func (s snapshot) stat(ctx context.Context, path string) (File, error) {
	file, err := s.web.probe(ctx, s.resolve(path))
	if errors.Is(err, fs.ErrPermission) { // a gated data set can be listed by anyone, so do not go on to that
		err = fmt.Errorf("%s: accept the data set's conditions on its page, and set HF_TOKEN", err.Error())
	}
	return File{Path: path, Size: file.Size, Version: s.revision}, err
}

func (s snapshot) entries(ctx context.Context, directory, _ string, deep bool) (files []File, directories []string, err error) {
	page := strings.TrimSuffix(s.api("tree")+"/"+escapePath(strings.TrimPrefix(directory, s.root)), "/") + fmt.Sprint("?recursive=", deep)
	for seen := map[string]bool{}; page != ""; {
		if seen[page] {
			return nil, nil, errEndlessListing
		}
		seen[page] = true
		var entries []struct {
			Type, Path string
			Size       int64
		}
		if page, err = s.call(ctx, page, &entries); errors.Is(err, fs.ErrNotExist) && len(seen) == 1 {
			break
		} else if err != nil {
			return nil, nil, err
		}
		for _, entry := range entries {
			if entry.Type == "directory" {
				directories = append(directories, s.root+entry.Path+"/")
			} else {
				files = append(files, File{Path: s.root + entry.Path, Size: max(entry.Size, 0), Version: s.revision})
			}
		}
	}
	return files, directories, nil
}

// call decodes an answer of the API, and returns the address of its next page if it has one.
func (s snapshot) call(ctx context.Context, address string, answer any) (next string, err error) {
	err = s.web.config.retry(ctx, func() error {
		response, err := s.web.send(ctx, resource{address, s.Token}, nil)
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		body, err := io.ReadAll(io.LimitReader(response.Body, maxHubResponse))
		if err != nil {
			return err
		}
		if json.Unmarshal(body, answer) != nil {
			return errors.New("the answer is not that of a Hugging Face Hub: check HF_ENDPOINT")
		}
		next = nextPage(address, response.Header.Get("Link"))
		return nil
	})
	return next, err
}

// nextPage takes only the query from a Link header: a mirror's names the Hub itself, and the token must
// go to the endpoint alone.
func nextPage(address, links string) string {
	for link := range strings.SplitSeq(links, "<") {
		if target, attributes, _ := strings.Cut(link, ">"); strings.Contains(attributes, `rel="next"`) {
			base, _, _ := strings.Cut(address, "?")
			_, query, _ := strings.Cut(target, "?")
			return base + "?" + query
		}
	}
	return ""
}
