package eksops

import (
	"context"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/eksward/eksward/internal/plan"
)

// provider reads the IAM OIDC provider. It outlives the cluster, and then only the inventory names it.
func (r *softwareRead) provider(ctx context.Context) error {
	managed := r.Desired.OIDCProvider != nil
	if r.Depth == Light && (!managed || r.previous.Knows(plan.KindProvider) && (r.previous.Provider != nil || !*r.Desired.OIDCProvider)) {
		if r.s.Provider = r.previous.Provider; r.previous.Knows(plan.KindProvider) {
			r.s.Read = append(r.s.Read, plan.KindProvider)
		}
		return nil
	}
	if !r.wants(plan.KindProvider, managed) {
		return nil
	}
	r.s.Read = append(r.s.Read, plan.KindProvider)
	var arns []string
	if issuer := orZero(r.o.Cluster).OIDCIssuer; issuer != "" && (r.Depth != Teardown || r.Owner.Owns(r.o.Cluster.Tags)) {
		arns = append(arns, r.Owner.ProviderARN(issuer))
	} else {
		for _, item := range r.Inventory {
			if item.Kind == plan.KindProvider {
				arns = append(arns, item.ID)
			}
		}
	}
	found, err := describeEach(arns, func(arn string) (plan.LiveProvider, error) {
		out, err := r.iam.GetOpenIDConnectProvider(ctx, &iam.GetOpenIDConnectProviderInput{OpenIDConnectProviderArn: &arn})
		tags := map[string]string{}
		for _, tag := range orZero(out).Tags {
			tags[orZero(tag.Key)] = orZero(tag.Value)
		}
		return plan.LiveProvider{ARN: arn, Tags: nilIfEmpty(tags)}, err
	})
	if len(found) > 0 {
		r.s.Provider = &found[0]
	}
	return err
}

func (c *Client) doProvider(ctx context.Context, call plan.Call, _ Intent) (Outcome, error) {
	switch call := call.(type) {
	case plan.CreateProvider:
		in := &iam.CreateOpenIDConnectProviderInput{Url: &call.Issuer, ClientIDList: []string{"sts.amazonaws.com"}}
		for _, key := range slices.Sorted(maps.Keys(call.Tags)) {
			in.Tags = append(in.Tags, iamtypes.Tag{Key: &key, Value: aws.String(call.Tags[key])})
		}
		_, err := c.iam.CreateOpenIDConnectProvider(ctx, in)
		if Classify(err) == Exists { // there is one for each issuer, and its tags will say whose it is
			err = nil
		}
		return softwareMade(plan.KindProvider, c.Owner.ProviderARN(call.Issuer), nil, err)
	case plan.DeleteProvider:
		_, err := c.iam.DeleteOpenIDConnectProvider(ctx, &iam.DeleteOpenIDConnectProviderInput{OpenIDConnectProviderArn: &call.ARN}, once)
		return Outcome{}, unlessAbsent(err)
	}
	return Outcome{}, errNotMine
}
