package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// S3Config says how to reach S3. What is left empty comes from the environment and the AWS files.
type S3Config struct {
	Endpoint, Region                           string
	AccessKeyID, SecretAccessKey, SessionToken string `json:"-"`
	Anonymous                                  bool   // send unsigned requests
	Profile                                    string // in the AWS files
	// VirtualHosts puts the bucket in the name of the host even for an Endpoint. PlainHTTP is for Amazon's own endpoints.
	VirtualHosts, PlainHTTP, RequesterPays bool
	TrustAnyCertificate                    bool
}

// patience multiplies the timeout of requests during which the server works and no bytes move.
const patience = 10

// s3Store is the backend for s3://bucket/key.
type s3Store struct {
	*fetcher
	regions sync.Map      // by bucket, where that is not the session's
	uploads chan struct{} // a place for each part that is being sent

	mu      sync.Mutex
	session *s3Session
}

type s3Session struct {
	client  *s3.Client
	patient *http.Client
	region  string
	remedy  string // for a refusal
}

// connect finds the settings and credentials on first use. After a failure the next call tries again.
func (s *s3Store) connect(ctx context.Context) (_ *s3Session, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.session == nil {
		s.session, err = newS3Session(ctx, s.config)
	}
	return s.session, err
}

func (s *s3Store) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.session != nil {
		s.session.patient.CloseIdleConnections()
	}
}

func newS3Session(ctx context.Context, config *Config) (*s3Session, error) {
	settings, err := loadAWS(ctx, config)
	if err != nil {
		return nil, err
	}
	transport := newTransport()
	if built, ok := settings.HTTPClient.(*awshttp.BuildableClient); ok {
		transport.TLSClientConfig.RootCAs = built.GetTransport().TLSClientConfig.RootCAs // from AWS_CA_BUNDLE
	}
	transport.TLSClientConfig.InsecureSkipVerify = config.S3.TrustAnyCertificate
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	session := &s3Session{
		patient: &http.Client{Transport: deadlineTransport{transport, patience * config.Timeout}, CheckRedirect: stay},
		region:  cmp.Or(settings.Region, "us-east-1"),
		remedy:  "check the path, and that the credentials allow this",
	}
	if settings.Credentials == nil {
		session.remedy = "the request had no credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
	}
	session.client = s3.NewFromConfig(settings, func(o *s3.Options) {
		if config.S3.Endpoint != "" {
			o.BaseEndpoint = &config.S3.Endpoint
		}
		o.UsePathStyle, o.EndpointOptions.DisableHTTPS = o.BaseEndpoint != nil && !config.S3.VirtualHosts, config.S3.PlainHTTP
		if config.S3.RequesterPays {
			o.APIOptions = append(o.APIOptions, smithyhttp.SetHeaderValue("X-Amz-Request-Payer", "requester"))
		}
		o.HTTPClient = &http.Client{Transport: deadlineTransport{transport, config.Timeout}, CheckRedirect: stay}
		o.Retryer, o.RetryMaxAttempts = aws.NopRetryer{}, 0
		o.ContinueHeaderThresholdBytes = -1 // waiting for "100 Continue" costs a round trip
		// Many other servers do not know the checksums that Amazon's takes in a trailer.
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	})
	return session, nil
}

// loadAWS follows the standard chain. Its Credentials are nil for anonymous access, which is also what is
// left when the chain ends with nothing.
func loadAWS(ctx context.Context, config *Config) (aws.Config, error) {
	given := config.S3
	options := []func(*awsconfig.LoadOptions) error{
		awsconfig.WithRegion(given.Region), awsconfig.WithSharedConfigProfile(given.Profile), awsconfig.WithLogger(logging.Nop{}),
		awsconfig.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(config.Timeout)),
	}
	unsigned := os.Getenv("AWS_NO_SIGN_REQUEST")
	anonymous, _ := strconv.ParseBool(unsigned)
	anonymous = given.Anonymous || given.AccessKeyID == "" && (anonymous || strings.EqualFold(unsigned, "yes"))
	if anonymous {
		options = append(options, awsconfig.WithCredentialsProvider(aws.AnonymousCredentials{}))
	} else if given.AccessKeyID != "" {
		keys := credentials.NewStaticCredentialsProvider(given.AccessKeyID, given.SecretAccessKey, given.SessionToken)
		options = append(options, awsconfig.WithCredentialsProvider(keys))
	}
	settings, err := awsconfig.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return settings, fmt.Errorf("cannot load the AWS settings: %s", Redact(err.Error()))
	}
	if !anonymous {
		_, err = settings.Credentials.Retrieve(ctx)
	}
	switch {
	case ctx.Err() != nil:
		return settings, ctx.Err()
	case anonymous || err != nil && aws.IsCredentialsProvider(settings.Credentials, (*ec2rolecreds.Provider)(nil)):
		settings.Credentials = nil
	case err != nil:
		return settings, fmt.Errorf("cannot get AWS credentials: %w", withoutSecrets(err))
	}
	return settings, nil
}

// explainS3 turns an error of the SDK into one of ours, and returns the response if it was a refusal.
func explainS3(err error) (*http.Response, error) {
	if operation, ok := errors.AsType[*smithy.OperationError](err); ok {
		err = operation.Err
	}
	if _, ofCredentials := errors.AsType[*smithy.OperationError](err); ofCredentials {
		return nil, withoutSecrets(err)
	}
	if failed, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && failed.HTTPStatusCode() >= http.StatusMultipleChoices {
		code := ""
		if api, ok := errors.AsType[smithy.APIError](err); ok {
			code = api.ErrorCode()
		}
		return failed.Response.Response, refusal(failed.Response.Response, code)
	}
	_, transient := errors.AsType[*transientError](err)
	if _, garbled := errors.AsType[*smithy.DeserializationError](err); garbled && !transient {
		return nil, errors.New("the answer is not that of an S3 server: check the endpoint")
	}
	return nil, withoutSecrets(err)
}

func withoutSecrets(err error) error {
	if _, ok := errors.AsType[*processcreds.ProviderError](err); ok { // it quotes what the program printed
		return errors.New("the profile's credential_process failed: run it by hand to see why")
	}
	return withoutURL(err)
}
