package plan

import (
	"strings"

	"github.com/eksward/eksward/internal/spec"
)

const (
	providerPath     = spec.Path("oidcProvider")
	providerResource = "oidc-provider/cluster"
)

// LiveProvider is the IAM OIDC provider of the cluster's issuer.
type LiveProvider struct {
	ARN  string            `json:"arn"`
	Tags map[string]string `json:"tags,omitzero"`
}

// CreateProvider creates an IAM OIDC provider for STS.
type CreateProvider struct {
	isCall
	Issuer string
	Tags   map[string]string
}

// DeleteProvider deletes an IAM OIDC provider.
type DeleteProvider struct {
	isCall
	ARN string
}

// ProviderARN is the ARN that an issuer's provider has.
func (o Owner) ProviderARN(issuer string) string {
	return "arn:" + o.Partition + ":iam::" + o.Account + ":oidc-provider/" + strings.TrimPrefix(issuer, "https://")
}

// showProvider spells somebody else's provider as false where the spec does, since it is not ours to remove.
func showProvider(seen *spec.Cluster, desired spec.Cluster, o *Observed, owner Owner) {
	p := o.Software.Provider
	if p != nil || desired.OIDCProvider != nil {
		seen.OIDCProvider = new(p != nil && (or(desired.OIDCProvider, true) || owner.Owns(p.Tags)))
	}
}

func (b *builder) planProvider() {
	if b.live != nil {
		b.deleteOldProviders()
	}
	live, sets := b.Observed.Software.Provider, b.sets(providerPath)
	switch want := b.want.OIDCProvider; {
	case want == nil:
	case *want && live == nil:
		step := Step{Action: "create-oidc-provider", Resource: providerResource, After: []string{b.createClusterID()}, Sets: sets, Changes: b.changes(sets)}
		call := CreateProvider{Tags: b.softwareTags("")}
		if b.live != nil {
			call.Issuer = b.live.OIDCIssuer
			step.Makes = []Item{{KindProvider, b.Owner.ProviderARN(call.Issuer)}}
		}
		step.Call = call
		b.add(step)
	case !*want && live != nil && b.Owner.Owns(live.Tags):
		step := deleteProviderStep(*live)
		step.Sets, step.Changes = sets, b.changes(sets)
		b.add(step)
	}
}

// deleteOldProviders needs no consent: their issuers are gone, so nothing can use them.
func (b *builder) deleteOldProviders() {
	for _, old := range b.Observed.Software.OldProviders {
		step := deleteProviderStep(old)
		step.Resource, step.Impact, step.Note = "oidc-provider/"+NameIn(old.ARN), InPlace, "Its cluster is gone."
		b.add(step)
	}
}

func deleteProviderStep(live LiveProvider) Step {
	return Step{
		Action: "delete-oidc-provider", Resource: providerResource, Impact: Destructive,
		Note: "Pods that use IRSA lose their access to AWS.",
		Call: DeleteProvider{ARN: live.ARN}, Once: true, Subject: live.ARN, Removes: []Item{{KindProvider, live.ARN}},
	}
}
