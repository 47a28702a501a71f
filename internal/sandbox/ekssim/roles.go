package ekssim

import (
	"strings"
	"time"

	"github.com/eksward/eksward/internal/sandbox/iamsim"
)

// rolePropagation is how long a new role takes to reach EKS.
const rolePropagation = 20 * time.Second

// role finds a role that EKS can see: a fresh one looks the same as a missing one.
func (s *Service) role(arn string) (iamsim.Role, bool) {
	role, ok := s.iam.Role(arn)
	return role, ok && s.w.Now().Sub(role.Created) >= time.Duration(float64(rolePropagation)*s.w.Slowdown)
}

// passedRole finds a role that the caller hands to EKS, which must be in its own account.
func (s *Service) passedRole(c *call, arn string) (iamsim.Role, bool) {
	role, ok := s.role(arn)
	return role, ok && strings.HasPrefix(arn, "arn:"+c.Partition()+":iam::"+c.Account+":")
}

func (s *Service) checkClusterRole(c *call, arn string) error {
	role, ok := s.passedRole(c, arn)
	switch {
	case !ok:
		return invalidParameter("Role with arn: %s, could not be assumed because it does not exist or the trusted entity is not correct", arn)
	case !role.Trusts("eks.amazonaws.com"):
		return invalidParameter("Role could not be assumed because the trusted entity is not correct")
	case !role.HasPolicy("AmazonEKSClusterPolicy"):
		return invalidParameter("The provided role doesn't have the Amazon EKS Managed Policies associated with it. Please ensure the following policy is attached: arn:%s:iam::aws:policy/AmazonEKSClusterPolicy", c.Partition())
	}
	return nil
}

func (s *Service) checkNodeRole(c *call, arn string) error {
	role, ok := s.passedRole(c, arn)
	if !ok {
		return invalidParameter("The role with name %s cannot be found: it does not exist. (Service: AmazonIdentityManagement; Status Code: 404; Error Code: NoSuchEntity)", lastPart(arn))
	}
	trusted := role.Trusts("ec2.amazonaws.com") || (c.Partition() == "aws-cn" && role.Trusts("ec2.amazonaws.com.cn"))
	if !trusted {
		return invalidParameter("Following required service principals [ec2.amazonaws.com] were not found in the trust relationships of nodeRole %s", arn)
	}
	return nil
}

func (s *Service) checkPodRole(c *call, arn string) error {
	role, ok := s.passedRole(c, arn)
	if !ok {
		return invalidParameter("Role provided in the request does not exist.")
	}
	if !role.Trusts("pods.eks.amazonaws.com") || !role.Allows("pods.eks.amazonaws.com", "sts:TagSession") {
		return invalidParameter("Trust policy of the role provided is invalid. It must allow pods.eks.amazonaws.com sts:AssumeRole and sts:TagSession.")
	}
	return nil
}

func lastPart(arn string) string { return arn[strings.LastIndex(arn, "/")+1:] }
