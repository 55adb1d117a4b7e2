package storage_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/storage/storagetest"
)

func TestS3Credentials(t *testing.T) {
	const profiles = "[profile p]\nregion = eu-west-3\naws_access_key_id = PROFILE\naws_secret_access_key = HUSH\n"
	keys := "AWS_ACCESS_KEY_ID=ENVIRONMENT AWS_SECRET_ACCESS_KEY=HUSH "
	for _, test := range []struct {
		given             storage.S3Config
		environment, want string
	}{
		{storage.S3Config{}, keys, "ENVIRONMENT us-east-1"},
		{storage.S3Config{}, keys + "AWS_REGION=ap-south-1", "ENVIRONMENT ap-south-1"},
		{storage.S3Config{}, "AWS_PROFILE=p", "PROFILE eu-west-3"},
		{storage.S3Config{AccessKeyID: "GIVEN", SecretAccessKey: "HUSH", Region: "auto"}, keys, "GIVEN auto"},
		{storage.S3Config{Anonymous: true}, keys, ""},
		{storage.S3Config{}, keys + "AWS_NO_SIGN_REQUEST=YES", ""},
		{storage.S3Config{}, "", ""},
	} {
		c, proxy := eager(t, storage.Config{S3: test.given}), serve(t, bucketOf("a.csv"))
		for setting := range strings.FieldsSeq(test.environment + " AWS_ENDPOINT_URL=" + proxy.URL) {
			name, value, _ := strings.Cut(setting, "=")
			t.Setenv(name, value)
		}
		if err := os.WriteFile(os.Getenv("AWS_CONFIG_FILE"), []byte(profiles), 0o600); err != nil {
			t.Fatal(err)
		}
		expectContent(t, c, listOne(t, c, "S3://b/a.csv"), []byte("a.csv"))
		if got := signerOf(proxy.Requests()[0].Header); got != test.want {
			t.Errorf("%s: signed by %q, want %q", test.environment, got, test.want)
		}
	}
}

// signerOf returns the key and the region in a request's signature.
func signerOf(header http.Header) string {
	if _, scope, ok := strings.Cut(header.Get("Authorization"), "Credential="); ok {
		parts := strings.Split(scope, "/")
		return parts[0] + " " + parts[2]
	}
	return ""
}

func TestS3LearnsABucketsRegion(t *testing.T) {
	proxy := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("X-Amz-Bucket-Region", "eu-north-1"); !strings.HasSuffix(signerOf(r.Header), "eu-north-1") {
			w.WriteHeader(http.StatusMovedPermanently)
			return
		}
		bucketOf("a.csv")(w, r)
	})
	c := eager(t, storage.Config{S3: withKeys(proxy.URL)})
	if expectContent(t, c, listOne(t, c, "s3://b/a.csv"), []byte("a.csv")); len(proxy.Requests()) != 3 {
		t.Error("want one request in the wrong region, one for the size and one for the bytes")
	}
}

func TestS3Errors(t *testing.T) {
	reply := func(status int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			w.WriteHeader(status)
			_, _ = io.WriteString(w, strings.ReplaceAll(body, "ECHO", r.Header.Get("Authorization")+r.Header.Get("X-Amz-Security-Token")))
		}
	}
	for _, test := range []struct {
		handler    http.HandlerFunc
		path, want string
	}{
		{reply(403, "<Error><Code>SignatureDoesNotMatch</Code><Message>ECHO</Message></Error>"), "b/*", "(SignatureDoesNotMatch): check the path, and that the credentials"},
		{reply(404, "<Error><Code>NoSuchBucket</Code></Error>"), "b/a.csv", "NoSuchBucket"},
		{reply(503, "<Error><Code>SlowDown</Code></Error>"), "b/*", "(SlowDown) (tried 6 times)"},
		{reply(200, "<html>ECHO<br></html>"), "b/*", "check the endpoint"},
		{reply(200, "<R><IsTruncated>true</IsTruncated><NextContinuationToken>1</NextContinuationToken></R>"), "b/*", "repeats a page"},
		{bucketOf("a.csv"), "b/other.csv", "404"},
		{bucketOf("a.csv"), "b/[", "syntax error"},
		{bucketOf("a.csv"), "", "s3://BUCKET/key"},
		{bucketOf("a.csv"), "KEY:HUSH/HUSH@b/a.csv", "cannot hold credentials"},
	} {
		_, err := eager(t, storage.Config{S3: withKeys(serve(t, test.handler).URL)}).List(t.Context(), "s3://"+test.path)
		expectError(t, err, test.want)
	}
}

func TestS3CopiesALargeObjectInParts(t *testing.T) {
	const size, mostInOneRequest = 6<<30 + 1, 5 << 30
	proxy := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "<Result><UploadId>u</UploadId><ETag>e</ETag></Result>")
	})
	c := eager(t, storage.Config{S3: withKeys(proxy.URL)})
	if err := c.MoveInS3(t.Context(), storage.File{Path: "s3://b/from a+b", Size: size}, "s3://b/to"); err != nil {
		t.Fatal(err)
	}
	requests := proxy.Requests()
	parts := slices.Clone(requests[1 : len(requests)-2])
	slices.SortFunc(parts, func(a, b storagetest.Request) int {
		x, y := a.URL.Query().Get("partNumber"), b.URL.Query().Get("partNumber")
		return cmp.Or(len(x)-len(y), strings.Compare(x, y))
	})
	var first, last, next int64
	for _, part := range parts {
		_, err := fmt.Sscanf(part.Header.Get("X-Amz-Copy-Source-Range"), "bytes=%d-%d", &first, &last)
		if err != nil || first != next || last-first >= mostInOneRequest || part.Header.Get("X-Amz-Copy-Source") != "b/from%20a%2Bb" {
			t.Fatalf("after %d bytes came %v", next, part)
		}
		next = last + 1
	}
	if end := requests[len(requests)-2:]; next != size || end[0].Method != http.MethodPost || end[1].Method != http.MethodDelete {
		t.Errorf("%d bytes were copied, and then came %v", next, end)
	}
}

func TestS3Server(t *testing.T) {
	bucket := storagetest.S3(t)
	for name, test := range map[string]func(*testing.T, *storagetest.Bucket, *storage.Client){
		"round trips": roundTrips, "failed uploads": failedUploads, "change": changedObject, "access": access,
		"long listing": longListing, "create if absent": createIfAbsent, "large move": largeMove,
	} {
		t.Run(name, func(t *testing.T) {
			bucket.Proxy.SetFaults(nil)
			test(t, bucket, eager(t, bucket.Config))
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func roundTrips(t *testing.T, bucket *storagetest.Bucket, c *storage.Client) {
	bucket.Proxy.SetFaults(storagetest.Every(2, storagetest.Unavailable, storagetest.CutBody, storagetest.Reset, storagetest.Throttled))
	for _, size := range []int{0, 1, 8 << 20, 20<<20 + 1} {
		data, path := noise(size), fmt.Sprintf("%s/trips/k=a b+%%2F é&/%d.bin", bucket.URL, size)
		must(t, writeFile(t.Context(), c, path+".old", data))
		must(t, c.MoveInS3(t.Context(), listOne(t, c, path+".old"), path))
		expectContent(t, c, listOne(t, c, path+"*"), data)
	}
}

func failedUploads(t *testing.T, bucket *storagetest.Bucket, c *storage.Client) {
	path := bucket.URL + "/failed/a.bin"
	must(t, writeFile(t.Context(), c, path, []byte("old")))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for want, cause := range map[error]func() storagetest.Fault{
		fs.ErrPermission: func() storagetest.Fault { return storagetest.Denied },
		context.Canceled: func() storagetest.Fault { cancel(); return storagetest.Reset },
	} {
		bucket.Proxy.SetFaults(func(r *http.Request) storagetest.Fault {
			if r.URL.Query().Get("partNumber") == "2" {
				return cause()
			}
			return storagetest.None
		})
		if err := writeFile(map[bool]context.Context{true: ctx, false: t.Context()}[errors.Is(want, context.Canceled)], c, path, noise(20<<20)); !errors.Is(err, want) {
			t.Errorf("got error %v, want %v", err, want)
		}
		expectContent(t, c, listOne(t, c, path), []byte("old"))
		left, err := bucket.Direct.ListMultipartUploads(t.Context(), &s3.ListMultipartUploadsInput{Bucket: &bucket.Name, Prefix: new("failed/")})
		if must(t, err); len(left.Uploads) > 0 {
			t.Errorf("%d uploads are left", len(left.Uploads))
		}
	}
}

func changedObject(t *testing.T, bucket *storagetest.Bucket, c *storage.Client) {
	must(t, bucket.Put(t.Context(), "changed/a.bin", []byte("old")))
	named, listed := listOne(t, c, bucket.URL+"/changed/a.bin"), listOne(t, c, bucket.URL+"/changed")
	must(t, bucket.Put(t.Context(), "changed/a.bin", []byte("new")))
	for _, file := range []storage.File{named, listed} {
		_, err := readAll(t.Context(), c, file)
		expectError(t, err, "has changed")
	}
}

func access(t *testing.T, bucket *storagetest.Bucket, _ *storage.Client) {
	must(t, bucket.Put(t.Context(), "access/a.bin", []byte("public")))
	config := bucket.Config
	config.S3.SecretAccessKey = "HUSH"
	_, err := eager(t, config).List(t.Context(), bucket.URL+"/access")
	expectError(t, err, "SignatureDoesNotMatch")
	config.S3.Anonymous = true
	c := eager(t, config)
	expectContent(t, c, listOne(t, c, bucket.URL+"/access"), []byte("public"))
	expectError(t, writeFile(t.Context(), c, bucket.URL+"/access/b.bin", nil), "had no credentials")
}

func longListing(t *testing.T, bucket *storagetest.Bucket, _ *storage.Client) {
	c := eager(t, storage.Config{S3: bucket.Config.S3, Timeout: 3 * time.Second})
	var want []string
	for i := range 1100 {
		want = append(want, fmt.Sprintf("long/%d/%04d.csv", i/1050, i))
		must(t, bucket.Put(t.Context(), want[i], nil))
	}
	bucket.Proxy.SetFaults(storagetest.Every(1, storagetest.CutBody, storagetest.StallBody, storagetest.Throttled, storagetest.LostReply))
	for _, pattern := range []string{"long", "long/*/*.csv"} {
		if got := namesIn(t, c, bucket.URL+"/", pattern); !slices.Equal(got, want) {
			t.Errorf("%s: got %d files, want %d others", pattern, len(got), len(want))
		}
	}
}

func createIfAbsent(t *testing.T, bucket *storagetest.Bucket, c *storage.Client) {
	for i, faults := range []func() storagetest.Faults{
		func() storagetest.Faults { return nil }, func() storagetest.Faults { return storagetest.Every(1, storagetest.LostReply) },
	} {
		path := fmt.Sprint(bucket.URL, "/absent/", i)
		bucket.Proxy.SetFaults(faults())
		must(t, c.CreateInS3IfAbsent(t.Context(), path, "first"))
		bucket.Proxy.SetFaults(faults())
		if err := c.CreateInS3IfAbsent(t.Context(), path, "other"); !errors.Is(err, fs.ErrExist) {
			t.Errorf("got error %v, want that the file exists", err)
		}
		expectContent(t, c, listOne(t, c, path), []byte("first"))
	}
}

func largeMove(t *testing.T, bucket *storagetest.Bucket, c *storage.Client) {
	data := noise(260 << 20) // more than one request copies
	must(t, writeFile(t.Context(), c, bucket.URL+"/large/from.bin", data))
	must(t, c.MoveInS3(t.Context(), listOne(t, c, bucket.URL+"/large"), bucket.URL+"/large/to.bin"))
	expectContent(t, c, listOne(t, c, bucket.URL+"/large"), data)
}
