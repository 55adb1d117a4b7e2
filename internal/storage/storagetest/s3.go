package storagetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/tailrace-engine/tailrace/internal/storage"
)

// ServerVariable names the environment variable that holds the path of SeaweedFS's program, weed.
const ServerVariable = "TAILRACE_WEED"

const (
	bucketName = "test"
	region     = "us-east-1"
	accessKey  = "TAILRACETESTKEY"
	secretKey  = "tailrace-test-secret"
	// identities lets the key do anything, and anyone else read.
	identities = `{"identities": [
		{"name": "owner", "credentials": [{"accessKey": "` + accessKey + `", "secretKey": "` + secretKey + `"}],
		 "actions": ["Admin", "Read", "List", "Tagging", "Write"]},
		{"name": "anonymous", "actions": ["Read", "List"]}]}`
	startTimeout = 2 * time.Minute
)

// Bucket is an empty bucket on an S3 server of its own.
type Bucket struct {
	Name   string
	URL    string         // s3://NAME
	Config storage.Config // reaches it through Proxy
	Proxy  *Proxy
	// Direct is the SDK's own client, and does not go through the proxy.
	Direct *s3.Client

	server    *exec.Cmd
	ports     []string
	exited    chan struct{}
	transport *http.Transport
}

// S3 starts a server for a test, which takes some seconds, so share it among subtests.
func S3(t *testing.T) *Bucket {
	t.Helper()
	program := os.Getenv(ServerVariable)
	if program == "" {
		t.Skip("needs an S3 server: run `make test-s3`")
	}
	Isolate(t)
	bucket, err := StartS3(program, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(bucket.Close)
	return bucket
}

// Isolate keeps a test from the credentials and endpoints of whoever runs it.
func Isolate(t *testing.T) {
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "AWS_") || strings.HasPrefix(name, "HF_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_CONFIG_FILE", filepath.Join(t.TempDir(), "config"))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", filepath.Join(t.TempDir(), "credentials"))
}

// StartS3 runs SeaweedFS with its data in a directory, and waits until it takes writes. The caller closes the bucket.
func StartS3(program, directory string) (*Bucket, error) {
	b := &Bucket{Name: bucketName, URL: "s3://" + bucketName, exited: make(chan struct{})}
	address, err := b.launch(program, directory)
	if err != nil {
		return nil, err
	}
	b.transport = &http.Transport{MaxIdleConnsPerHost: 256, DisableCompression: true}
	b.Proxy = NewProxy(forward(address, b.transport))
	b.Config.S3 = storage.S3Config{Endpoint: b.Proxy.URL, Region: region, AccessKeyID: accessKey, SecretAccessKey: secretKey}
	b.Direct = s3.New(s3.Options{
		BaseEndpoint: new("http://" + address), UsePathStyle: true, Region: region, Retryer: aws.NopRetryer{},
		Credentials: credentials.NewStaticCredentialsProvider(accessKey, secretKey, ""), HTTPClient: &http.Client{Transport: b.transport},
	})
	if err := b.awaitWrites(); err != nil {
		b.Close()
		log, _ := os.ReadFile(filepath.Join(directory, "log"))
		return nil, fmt.Errorf("the S3 server did not start: %w\n%s", err, log)
	}
	return b, nil
}

func (b *Bucket) launch(program, directory string) (address string, err error) {
	identitiesFile := filepath.Join(directory, "identities.json")
	log, err := os.Create(filepath.Join(directory, "log"))
	if err != nil {
		return "", err
	}
	defer func() { _ = log.Close() }()
	flags := []string{"s3.port", "s3.port.grpc", "filer.port", "filer.port.grpc", "master.port", "master.port.grpc", "volume.port", "volume.port.grpc"}
	b.ports, err = freePorts(len(flags))
	if err := errors.Join(err, os.WriteFile(identitiesFile, []byte(identities), 0o600)); err != nil {
		return "", err
	}
	b.server = exec.Command(program, "-logtostderr", "server", "-s3", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1",
		"-master.telemetry=false", "-master.raftHashicorp", "-master.electionTimeout=200ms", "-master.heartbeatInterval=100ms",
		"-master.volumeSizeLimitMB=4096",
		"-volume.max=32", "-volume.minFreeSpace=0", "-s3.config="+identitiesFile, "-s3.port.iceberg=0",
		"-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock")
	for i, flag := range flags {
		b.server.Args = append(b.server.Args, "-"+flag+"="+b.ports[i])
	}
	b.server.Dir, b.server.Stdout, b.server.Stderr = directory, log, log
	b.server.Env = []string{"HOME=" + directory, "TMPDIR=" + directory, "AWS_EC2_METADATA_DISABLED=true"}
	if err := b.server.Start(); err != nil {
		return "", err
	}
	go func() {
		defer close(b.exited)
		_ = b.server.Wait()
	}()
	return "127.0.0.1:" + b.ports[0], nil
}

func freePorts(n int) (ports []string, err error) {
	for range n {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			return nil, err
		}
		defer func() { _ = listener.Close() }() // all stay open until the end, so that they differ
		_, port, _ := net.SplitHostPort(listener.Addr().String())
		ports = append(ports, port)
	}
	return ports, nil
}

func (b *Bucket) awaitWrites() error {
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	for {
		_, _ = b.Direct.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: new(bucketName)}) // the write tells whether it exists
		err := b.Put(ctx, "ready", []byte("ready"))
		if err == nil {
			_, err = b.Direct.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: new(bucketName), Key: new("ready")})
			return err
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-b.exited:
			return errors.New("it exited")
		case <-ctx.Done():
			return err
		}
	}
}

// Put stores an object with the SDK's own client.
func (b *Bucket) Put(ctx context.Context, key string, data []byte) error {
	_, err := b.Direct.PutObject(ctx, &s3.PutObjectInput{Bucket: new(bucketName), Key: &key, Body: bytes.NewReader(data)})
	return err
}

// Upload stores a local file in the same way.
func (b *Bucket) Upload(ctx context.Context, key, path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return b.Put(ctx, key, data)
}

// Environment returns the variables that lead any program to the bucket, through the proxy.
func (b *Bucket) Environment() map[string]string {
	return map[string]string{
		"AWS_ENDPOINT_URL": b.Proxy.URL, "AWS_REGION": region, "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_ACCESS_KEY_ID": accessKey, "AWS_SECRET_ACCESS_KEY": secretKey,
	}
}

// Close stops the proxy and the server.
func (b *Bucket) Close() {
	b.Proxy.Close()
	b.transport.CloseIdleConnections()
	_ = b.server.Process.Kill()
	<-b.exited
	for _, port := range b.ports { // it puts a socket here for each of its services, whatever TMPDIR says
		sockets, _ := filepath.Glob("/tmp/seaweedfs-*-" + port + ".sock")
		for _, socket := range sockets {
			_ = os.Remove(socket)
		}
	}
}
