package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// object is where a path is in S3.
type object struct{ bucket, key string }

func objectAt(path string) object {
	bucket, key, _ := strings.Cut(path[len("s3://"):], "/")
	return object{bucket, key}
}

func (o object) root() string { return "s3://" + o.bucket + "/" }

func (s *s3Store) list(ctx context.Context, pattern string) ([]File, error) {
	at := objectAt(pattern)
	return listTree(ctx, s, at.root(), at.root()+at.key)
}

func (s *s3Store) stat(ctx context.Context, path string) (File, error) {
	at := objectAt(path)
	if at.key == "" {
		return File{}, fs.ErrNotExist
	}
	head, err := callS3(ctx, s, at, (*s3.Client).HeadObject, &s3.HeadObjectInput{Bucket: &at.bucket, Key: &at.key})
	if err != nil {
		return File{}, err
	}
	return File{
		Path: path, Size: aws.ToInt64(head.ContentLength),
		Modified: aws.ToTime(head.LastModified), Version: bareETag(aws.ToString(head.ETag)),
	}, nil
}

func (s *s3Store) walk(ctx context.Context, directory string) ([]File, error) {
	files, _, err := s.entries(ctx, strings.TrimSuffix(directory, "/")+"/", "", true)
	return files, err
}

func (s *s3Store) entries(ctx context.Context, directory, prefix string, deep bool) (files []File, directories []string, err error) {
	at := objectAt(directory)
	input := &s3.ListObjectsV2Input{Bucket: &at.bucket, Prefix: new(at.key + prefix)}
	if !deep {
		input.Delimiter = new("/")
	}
	for seen := map[string]bool{"": true}; ; {
		page, err := callS3(ctx, s, at, (*s3.Client).ListObjectsV2, input)
		if err != nil {
			return nil, nil, err
		}
		for _, entry := range page.Contents {
			if key := aws.ToString(entry.Key); !strings.HasSuffix(key, "/") { // consoles mark a folder with such a key
				files = append(files, File{
					Path: at.root() + key, Size: aws.ToInt64(entry.Size),
					Modified: aws.ToTime(entry.LastModified), Version: bareETag(aws.ToString(entry.ETag)),
				})
			}
		}
		for _, common := range page.CommonPrefixes {
			directories = append(directories, at.root()+aws.ToString(common.Prefix))
		}
		if !aws.ToBool(page.IsTruncated) {
			return files, directories, nil
		}
		token := aws.ToString(page.NextContinuationToken)
		if seen[token] {
			return nil, nil, errEndlessListing
		}
		seen[token], input.ContinuationToken = true, &token
	}
}

func (s *s3Store) open(ctx context.Context, file File) (Reader, error) {
	return s.newReader(ctx, s, file), nil
}

// condition returns the If-Match header that holds a request to the listed version of a file.
func condition(file File) *string {
	if file.Version == "" {
		return nil
	}
	return new(`"` + file.Version + `"`)
}

func (s *s3Store) get(ctx context.Context, file File, r Range) (io.ReadCloser, error) {
	at := objectAt(file.Path)
	input := &s3.GetObjectInput{Bucket: &at.bucket, Key: &at.key, Range: new(r.header()), IfMatch: condition(file)}
	output, err := attemptS3(ctx, s, at, (*s3.Client).GetObject, input)
	if err != nil {
		return nil, asChanged(err)
	}
	// Not every server honours If-Match or Range, so the response is checked like any other.
	raw, ok := awsmiddleware.GetRawResponse(output.ResultMetadata).(*smithyhttp.Response)
	if !ok {
		return nil, errors.Join(errors.New("internal error: the S3 client kept no response"), output.Body.Close())
	}
	response := *raw.Response
	response.Body = output.Body
	return bodyFrom(&response, file, r.Offset)
}

// s3Method is an operation of the SDK's client.
type s3Method[In, Out any] func(*s3.Client, context.Context, *In, ...func(*s3.Options)) (*Out, error)

// callS3 runs an operation, with retries.
func callS3[In, Out any](ctx context.Context, s *s3Store, at object, method s3Method[In, Out], input *In) (output *Out, err error) {
	err = s.config.retry(ctx, func() error {
		output, err = attemptS3(ctx, s, at, method, input)
		return err
	})
	return output, err
}

// attemptS3 runs an operation once, and learns the bucket's region if it was sent to another.
func attemptS3[In, Out any](ctx context.Context, s *s3Store, at object, method s3Method[In, Out], input *In) (*Out, error) {
	session, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	learnt, _ := s.regions.Load(at.bucket)
	region, _ := learnt.(string)
	region = cmp.Or(region, session.region)
	output, err := method(session.client, ctx, input, func(o *s3.Options) {
		o.Region = region
		switch any(input).(type) {
		case *s3.CopyObjectInput, *s3.UploadPartCopyInput, *s3.CompleteMultipartUploadInput, *s3.DeleteObjectsInput:
			o.HTTPClient = session.patient
		}
	})
	if err == nil {
		return output, nil
	}
	response, err := explainS3(err)
	if response != nil {
		if actual := response.Header.Get("X-Amz-Bucket-Region"); actual != "" && actual != region {
			s.regions.Store(at.bucket, actual)
			return nil, &transientError{error: err}
		}
	}
	if errors.Is(err, fs.ErrPermission) {
		err = fmt.Errorf("%w: %s", err, session.remedy)
	}
	return nil, err
}
