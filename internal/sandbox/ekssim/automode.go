package ekssim

import (
	"cmp"
	"time"
)

// autoMode reads the three blocks, which must come together and agree.
func (in *clusterSettings) autoMode() (ComputeConfig, error) {
	balancing := valueOr(in.KubernetesNetworkConfig, NetworkConfig{}).ElasticLoadBalancing
	if in.ComputeConfig == nil || in.StorageConfig == nil || balancing == nil ||
		in.ComputeConfig.Enabled != in.StorageConfig.BlockStorage.Enabled || in.ComputeConfig.Enabled != balancing.Enabled {
		return ComputeConfig{}, invalidParameter("For EKS Auto Mode, please ensure that all required configs, including computeConfig, kubernetesNetworkConfig, and blockStorage are all either fully enabled or fully disabled.")
	}
	compute := *in.ComputeConfig
	compute.NodePools = reordered(compute.NodePools)
	return compute, nil
}

func (s *Service) checkAutoMode(c *call, v *Cluster, compute ComputeConfig) error {
	for _, pool := range compute.NodePools {
		if err := checkOneOf("nodePools", pool, "general-purpose", "system"); err != nil {
			return err
		}
	}
	fixed := v.ComputeConfig.NodeRoleARN
	switch {
	case !compute.Enabled && (len(compute.NodePools) > 0 || compute.NodeRoleARN != ""):
		return invalidParameter("nodePools and nodeRoleArn cannot be specified when Compute Config is disabled.")
	case !compute.Enabled:
		return nil
	case v.AccessConfig.AuthenticationMode == modeConfigMap:
		return invalidParameter("EKS Auto Mode is only supported with the authentication mode API or API_AND_CONFIG_MAP.")
	case compute.NodeRoleARN != "" && len(compute.NodePools) == 0:
		return invalidParameter("When Compute Config nodeRoleArn is not null or empty, nodePool value(s) must be provided.")
	case compute.NodeRoleARN == "" && len(compute.NodePools) > 0:
		return invalidParameter("When Compute Config nodePools are provided, nodeRoleArn must be provided.")
	case compute.NodeRoleARN == "":
		return nil
	case fixed != "" && fixed != compute.NodeRoleARN:
		return invalidParameter("The nodeRoleArn cannot be changed after the compute capability of EKS Auto Mode is enabled.")
	}
	return s.checkNodeRole(c, compute.NodeRoleARN)
}

func setAutoMode(v *Cluster, compute ComputeConfig) {
	if compute.Enabled {
		compute.NodeRoleARN = cmp.Or(compute.NodeRoleARN, v.ComputeConfig.NodeRoleARN)
	}
	v.ComputeConfig, v.StorageConfig.BlockStorage.Enabled = compute, compute.Enabled
	v.Network.ElasticLoadBalancing = &Switch{compute.Enabled}
}

func (s *Service) autoModeAtCreate(c *call, cl *cluster, in *createClusterRequest) error {
	balancing := valueOr(valueOr(in.KubernetesNetworkConfig, NetworkConfig{}).ElasticLoadBalancing, Switch{})
	if !valueOr(in.ComputeConfig, ComputeConfig{}).Enabled && !valueOr(in.StorageConfig, StorageConfig{}).BlockStorage.Enabled && !balancing.Enabled {
		return nil
	}
	compute, err := in.autoMode()
	if err != nil {
		return err
	}
	if len(cl.selfManaged) > 0 {
		return invalidParameter("When EKS Auto Mode is enabled, bootstrapSelfManagedAddons must be set to false.")
	}
	err = s.checkAutoMode(c, &cl.now, compute)
	setAutoMode(&cl.now, compute)
	return err
}

func (s *Service) autoModeUpdate(c *call, cl *cluster, in *clusterSettings) (clusterChange, error) {
	compute, err := in.autoMode()
	if err == nil {
		err = s.checkAutoMode(c, &cl.now, compute)
	}
	switch current := cl.now.ComputeConfig; {
	case err != nil:
	case in.KubernetesNetworkConfig.IPFamily != "" || in.KubernetesNetworkConfig.ServiceIPv4CIDR != "":
		err = invalidParameter("ipFamily and serviceIpv4Cidr can only be specified when a cluster is created.")
	case !compute.Enabled && !current.Enabled:
		err = invalidRequest("Auto Mode is not enabled on this cluster.")
	case compute.Enabled == current.Enabled && sameSet(compute.NodePools, current.NodePools):
		err = invalidRequest("No changes needed for EKS Auto Mode configuration provided")
	}
	return clusterChange{
		took: 35 * time.Second,
		params: []UpdateParam{
			param("ComputeConfig", compute), param("StorageConfig", in.StorageConfig),
			param("KubernetesNetworkConfig", object{"elasticLoadBalancing": Switch{compute.Enabled}}),
		},
		apply: func(v *Cluster) { setAutoMode(v, compute) },
		after: func(*Issue) {
			s.addAutoModeEntry(cl)
			s.refreshAddons(cl)
		},
	}, err
}
