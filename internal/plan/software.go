package plan

import "github.com/eksward/eksward/internal/spec"

// Software is what makes a cluster ready for work: add-ons, access, identities,
// Fargate profiles and Karpenter's side in AWS.
type Software struct{}

// owned lists what the observation shows to be the record's.
func (s Software) owned(o Owner) []Item { return nil }

// showSoftware adds the software to the observed spec, spelt as desired spells it.
func showSoftware(seen *spec.Cluster, desired spec.Cluster, o *Observed, owner Owner) {}

// busySoftware lists the paths of the software that is being created, updated or deleted.
func (b *builder) busySoftware() []spec.Path { return nil }

// autoModeAtCreation is what CreateCluster needs for Auto Mode, and the steps that it waits for.
func (b *builder) autoModeAtCreation() (*spec.AutoMode, []string) { return nil, nil }

// planBeforeNodes runs after the control plane's steps and before the groups'. It fills b.beforeNodes.
func (b *builder) planBeforeNodes() {}

// planAfterNodes runs after the groups' steps, and may wait for b.nodeSteps.
func (b *builder) planAfterNodes() {}

// teardownSoftware adds the steps that remove the record's software. It returns
// those that the cluster's deletion must wait for.
func (b *builder) teardownSoftware(afterCluster string) (beforeCluster []string) { return nil }

// SoftwareStatus is the software as a status shows it. It is embedded in the status.
type SoftwareStatus struct{}

// softwareStatus describes the software, and lists its health issues in words.
func (b *builder) softwareStatus() (status SoftwareStatus, unhealthy []string) { return status, nil }
