package route53

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"

	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
)

// identity gets credentials, and renews them. It looks for none before the first call.
type identity struct {
	config    Config
	transport http.RoundTripper
	provider  aws.CredentialsProvider
}

// renewEarly keeps credentials from expiring on their way.
func renewEarly(options *aws.CredentialsCacheOptions) { options.ExpiryWindow = 2 * time.Minute }

func (i *identity) retrieve(ctx context.Context) (found aws.Credentials, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if i.provider == nil {
		i.provider, err = i.newProvider(ctx)
	}
	if err == nil {
		found, err = i.provider.Retrieve(ctx)
	}
	if err != nil {
		i.forget()
		return aws.Credentials{}, i.explain(err)
	}
	return found, nil
}

// forget makes the next call start anew.
func (i *identity) forget() { i.provider = nil }

func (i *identity) newProvider(ctx context.Context) (aws.CredentialsProvider, error) {
	base := aws.Config{
		Region:      i.config.Region,
		Credentials: credentials.NewStaticCredentialsProvider(i.config.AccessKeyID, i.config.SecretAccessKey, ""),
		HTTPClient:  i,
	}
	if i.config.AccessKeyID == "" {
		var calls aws.HTTPClient = awshttp.NewBuildableClient().WithTimeout(callTimeout) // Only this kind takes AWS_CA_BUNDLE.
		if i.transport != nil {
			calls = i
		}
		var err error
		base, err = awsconfig.LoadDefaultConfig(ctx, awsconfig.WithRegion(i.config.Region), awsconfig.WithLogger(logging.Nop{}),
			awsconfig.WithHTTPClient(calls), awsconfig.WithCredentialsCacheOptions(renewEarly))
		if err != nil {
			return nil, err
		}
	}
	if i.config.RoleARN == "" {
		return base.Credentials, nil
	}
	if i.config.Endpoint != "" {
		base.BaseEndpoint = &i.config.Endpoint
	}
	role := stscreds.NewAssumeRoleProvider(sts.NewFromConfig(base), i.config.RoleARN, func(options *stscreds.AssumeRoleOptions) {
		options.RoleSessionName = "portico"
	})
	return aws.NewCredentialsCache(role, renewEarly), nil
}

// Do carries the calls that are made with a Secret's key. Their endpoint may be any, so replies are bounded.
func (i *identity) Do(request *http.Request) (*http.Response, error) {
	reply, err := remote.Relay(request.Context(), i.transport, request)
	if err != nil {
		return nil, err
	}
	return reply.Response(request), nil
}

// explain shows little of the library's error, which may quote a server's reply or the output of a credential process.
func (i *identity) explain(err error) error {
	what, mend := "cannot get AWS credentials for the pod", "give its ServiceAccount a role with IRSA or EKS Pod Identity, or set route53.secretRef"
	switch {
	case i.config.AccessKeyID != "":
		what, mend = "cannot assume "+i.config.RoleARN, "check the Secret's key, and that the role trusts it for sts:AssumeRole"
	case i.config.RoleARN != "":
		what, mend = "cannot assume "+i.config.RoleARN, "check that the pod has a role, by IRSA or EKS Pod Identity, and that this one trusts it"
	}
	if refusal, is := errors.AsType[smithy.APIError](err); is {
		code := plainCode(refusal.ErrorCode())
		if isThrottling(code) {
			return fault.New(fault.RateLimited, "%s (%s); Portico tries again", what, code)
		}
		return fault.New(fault.AuthenticationFailed, "%s (%s); %s", what, code, mend)
	}
	if failed, is := errors.AsType[*fault.Error](err); is {
		return &fault.Error{Reason: failed.Reason, NotBefore: failed.NotBefore, Err: fmt.Errorf("%s: %w", what, failed)}
	}
	if network, is := errors.AsType[*net.OpError](err); is {
		return fault.New(fault.Unreachable, "%s (%w); %s", what, network, mend)
	}
	if file := os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE"); file != "" && strings.Contains(err.Error(), file) { // The library keeps only the text.
		return fault.New(fault.AuthenticationFailed, "%s (the token file %s cannot be read); %s", what, file, mend)
	}
	if file, is := errors.AsType[*fs.PathError](err); is {
		return fault.New(fault.AuthenticationFailed, "%s (%w); %s", what, file, mend)
	}
	return fault.New(fault.AuthenticationFailed, "%s; %s", what, mend)
}
