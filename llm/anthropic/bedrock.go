package anthropic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2/bedrock"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"

	"yoke/llm"
	"yoke/llm/wire"
)

// Bedrock is the wire.Adapter for Claude on Amazon Bedrock. It uses a Bedrock
// API key if there is one, and else signs with the person's AWS credentials.
type Bedrock struct{ endpoint wire.Endpoint }

// NewBedrock returns the adapter for an endpoint.
func NewBedrock(endpoint wire.Endpoint) *Bedrock { return &Bedrock{endpoint} }

// HasAWSCredentials reports whether the person has set AWS up. It contacts nobody.
func HasAWSCredentials() bool {
	exists := func(name string) bool {
		_, err := os.Stat(name)
		return err == nil
	}
	env, err := config.NewEnvConfig()
	return err == nil && (env.Credentials.HasKeys() || env.WebIdentityTokenFilePath != "" ||
		env.ContainerCredentialsRelativePath+env.ContainerCredentialsEndpoint != "" ||
		exists(cmp.Or(env.SharedCredentialsFile, config.DefaultSharedCredentialsFilename())) ||
		exists(cmp.Or(env.SharedConfigFile, config.DefaultSharedConfigFilename())))
}

// Models fails as a missing route does: Bedrock lists its models in another service.
func (*Bedrock) Models(context.Context) ([]string, error) {
	return nil, &wire.ServerError{Status: http.StatusNotFound, Body: "this service does not list models"}
}

// Describe leaves the catalogue's traits as they are.
func (*Bedrock) Describe(context.Context, *wire.Traits) error { return nil }

// Stream implements wire.Adapter.
func (b *Bedrock) Stream(ctx context.Context, request llm.Request, traits wire.Traits, turn *wire.Turn) error {
	settings, err := b.settings(ctx)
	if err != nil {
		return &llm.Error{Kind: llm.BadKey, Message: fmt.Sprintf("Bedrock needs an API key or AWS credentials (%s). %s Or sign in with the AWS CLI.", b.endpoint.Quote(err), b.endpoint.KeyAdvice())}
	}
	adapter := Adapter{b.endpoint.Model, append([]option.RequestOption{bedrock.WithConfig(settings)}, options(b.endpoint)...)}
	return adapter.Stream(ctx, request, traits, turn)
}

func (b *Bedrock) settings(ctx context.Context) (aws.Config, error) {
	if b.endpoint.Key != "" {
		return aws.Config{BearerAuthTokenProvider: bedrock.NewStaticBearerTokenProvider(b.endpoint.Key)}, nil
	}
	if os.Getenv("AWS_BEARER_TOKEN_BEDROCK") != "" { // the SDK would send it, though it is not this endpoint's
		return aws.Config{}, errors.New("the key in the environment is another provider's")
	}
	// Off EC2, asking its metadata service only delays the error.
	settings, err := config.LoadDefaultConfig(ctx, config.WithEC2IMDSClientEnableState(imds.ClientDisabled))
	if err != nil {
		return settings, err
	}
	if host, ok := strings.CutPrefix(b.endpoint.BaseURL, "https://bedrock-runtime."); ok {
		settings.Region, _, _ = strings.Cut(host, ".")
	}
	_, err = settings.Credentials.Retrieve(ctx)
	return settings, err
}
