package storage_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/storage"
)

// children returns the sorted keys that start with prefix. Unless deep is set, those in a directory
// below it are replaced by that directory, with its slash.
func children(keys []string, prefix string, deep bool) (found []string) {
	for _, key := range keys {
		if rest, ok := strings.CutPrefix(key, prefix); ok {
			if name, _, nested := strings.Cut(rest, "/"); nested && !deep {
				key = prefix + name + "/"
			}
			found = append(found, key)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// pageOf returns a few entries from a cursor on, and the next cursor, which is 0 at the end.
func pageOf(entries []string, cursor string) ([]string, int) {
	const pageSize = 5
	if start, _ := strconv.Atoi(cursor); start+pageSize < len(entries) {
		return entries[start : start+pageSize], start + pageSize
	} else if start > 0 {
		return entries[start:], 0
	}
	return entries, 0
}

// bucketOf mocks the reading of a bucket b, in which each object holds its own key.
func bucketOf(keys ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch key := strings.TrimPrefix(r.URL.Path, "/b/"); {
		case r.FormValue("list-type") == "2":
			page, next := pageOf(children(keys, r.FormValue("prefix"), r.FormValue("delimiter") == ""), r.FormValue("continuation-token"))
			reply := fmt.Sprintf("<IsTruncated>%t</IsTruncated><NextContinuationToken>%d</NextContinuationToken>", next > 0, next)
			for _, entry := range page {
				if slices.Contains(keys, entry) {
					reply += fmt.Sprintf("<Contents><Key>%s</Key><Size>%d</Size></Contents>", entry, len(entry))
				} else {
					reply += "<CommonPrefixes><Prefix>" + entry + "</Prefix></CommonPrefixes>"
				}
			}
			_, _ = fmt.Fprintf(w, "<ListBucketResult>%s</ListBucketResult>", reply)
		case slices.Contains(keys, key):
			content([]byte(key))(w, r)
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}
}

// hubOf mocks a private data set o/n on the Hub, with the branches main and refs/convert/parquet at commit c0ffee.
func hubOf(keys ...string) http.HandlerFunc {
	mux := http.NewServeMux()
	mux.HandleFunc("/api/datasets/o/n/revision/{revision}", func(w http.ResponseWriter, r *http.Request) {
		if !slices.Contains([]string{"main", "refs/convert/parquet"}, r.PathValue("revision")) {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = w.Write([]byte(`{"sha": "c0ffee"}`))
	})
	tree := func(w http.ResponseWriter, r *http.Request) {
		all := children(keys, strings.TrimPrefix(r.PathValue("path")+"/", "/"), r.FormValue("recursive") == "true")
		page, next := pageOf(all, r.FormValue("cursor"))
		if next > 0 {
			w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?recursive=%s&cursor=%d>; rel="next"`, r.Host, r.URL.EscapedPath(), r.FormValue("recursive"), next))
		} else if len(all) == 0 {
			w.WriteHeader(http.StatusNotFound)
		}
		var entries []any
		for _, entry := range page {
			name, isDirectory := strings.CutSuffix(entry, "/")
			entries = append(entries, map[string]any{"type": map[bool]string{true: "directory", false: "file"}[isDirectory], "path": name, "size": len(name)})
		}
		_ = json.NewEncoder(w).Encode(entries)
	}
	mux.HandleFunc("/api/datasets/o/n/tree/c0ffee", tree)
	mux.HandleFunc("/api/datasets/o/n/tree/c0ffee/{path...}", tree)
	mux.HandleFunc("/datasets/o/n/resolve/c0ffee/{path...}", func(w http.ResponseWriter, r *http.Request) {
		r.URL.Path = r.PathValue("path")
		bucketOf(keys...)(w, r)
	})
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer HUSH" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		mux.ServeHTTP(w, r)
	}
}

func withKeys(endpoint string) storage.S3Config {
	return storage.S3Config{Endpoint: endpoint, Region: "us-east-1", AccessKeyID: "HUSHID", SecretAccessKey: "HUSH", SessionToken: "HUSHTOKEN"}
}

func namesIn(t *testing.T, c *storage.Client, root, pattern string) (names []string) {
	files, _ := c.List(t.Context(), root+pattern)
	for _, file := range files {
		names = append(names, strings.TrimPrefix(filepath.ToSlash(file.Path), root))
	}
	return names
}

func TestRemoteListingsEqualLocalOnes(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(most int, choices ...string) (picked string) {
		for range random.IntN(most + 1) {
			picked += choices[random.IntN(len(choices))] + "/"
		}
		return picked
	}
	var keys []string
	for range 80 {
		keys = append(keys, path.Clean(pick(3, "a", "ab", "b", "_t", "_k=1", ".h", "o[1]")+[]string{"x.csv", "y z.csv", "a.txt", "_SUCCESS", ".x.csv"}[random.IntN(5)]))
	}
	enterTree(t, keys...)
	c := eager(t, storage.Config{
		S3: withKeys(serve(t, bucketOf(keys...)).URL), HuggingFace: storage.HuggingFaceConfig{Endpoint: serve(t, hubOf(keys...)).URL, Token: "HUSH"},
	})
	matched := 0
	for range 120 {
		pattern := pick(2, "a", "*", "a*", "**", "{a,b}", "_t", "?", "[ab]", "_*", "{a/b,ab}") +
			[]string{"*", "*.csv", "x.csv", "**", "a", "o[1]", "_S*", "{x,y z}.csv"}[random.IntN(8)]
		want := namesIn(t, c, "", pattern)
		matched += min(len(want), 1)
		for _, root := range []string{"s3://b/", "hf://datasets/o/n/"} {
			if got := namesIn(t, c, root, pattern); !slices.Equal(got, want) {
				t.Errorf("%s%s: got %q, want %q", root, pattern, got, want)
			}
		}
	}
	if matched < 30 {
		t.Errorf("only %d patterns matched anything", matched)
	}
}

func TestGlobsListOnlyWhatTheyNeed(t *testing.T) {
	keys := []string{"t/", "t/y=1/m=1/a.csv", "t/y=1/m=2/a.csv", "t/y=2/m=1/a.csv", "t/y=2/m=1_$folder$", "t/z/a.csv", "other/a.csv"}
	for i := range 100 {
		keys = append(keys, fmt.Sprintf("wide/%d/a.csv", i))
	}
	proxy := serve(t, bucketOf(keys...))
	c := eager(t, storage.Config{S3: withKeys(proxy.URL)})
	for pattern, want := range map[string]string{
		"t/y=*/m=1/a*.csv": "2: t/y=/ t/y=1/m=1/a/ t/y=2/m=1/a/",
		"t/y=2/**":         "1: t/y=2/",
		"t":                "4: t/",
		"wide/*/a.csv":     "100: wide/ wide//",
	} {
		files, prefixes := namesIn(t, c, "s3://b/", pattern), []string{}
		for _, request := range proxy.Requests() {
			if query := request.URL.Query(); query.Has("prefix") && !strings.Contains(query.Get("prefix"), ".tailrace") {
				prefixes = append(prefixes, query.Get("prefix")+query.Get("delimiter"))
			}
		}
		slices.Sort(prefixes)
		if got := fmt.Sprintf("%d: %s", len(files), strings.Join(slices.Compact(prefixes), " ")); got != want {
			t.Errorf("%s: got files and listings %s, want %s", pattern, got, want)
		}
	}
}

func TestHuggingFace(t *testing.T) {
	const key = "data/a #1?.csv"
	c := eager(t, storage.Config{})
	t.Setenv("HF_ENDPOINT", serve(t, hubOf(key, ".gitattributes")).URL+"/")
	_, err := c.List(t.Context(), "hf://datasets/o/n/"+key)
	expectError(t, err, "set HF_TOKEN")
	t.Setenv("HF_TOKEN", "HUSH")
	for _, name := range []string{"n", "n/", "n/data", "n/" + key, "n@main/**/*.csv", "n@~parquet/data/", "n@refs%2Fconvert%2Fparquet/" + key} {
		file := listOne(t, c, "hf://datasets/o/"+name)
		if expectContent(t, c, file, []byte(key)); file.Version != "c0ffee" {
			t.Errorf("%v is not of the commit", file)
		}
	}
	for name, want := range map[string]string{
		"datasets/o/n@other/data": "check the data set's name and revision", "datasets/o/n/none": "404",
		"datasets/o/n/*.csv": "no file matches", "models/o/n": "OWNER/NAME", "datasets/o": "OWNER/NAME", "me:HUSH@datasets/o/n": "cannot hold credentials",
	} {
		_, err := c.List(t.Context(), "hf://"+name)
		expectError(t, err, want)
	}
}
