package ekssim

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"

	"github.com/eksward/eksward/internal/sandbox/ec2sim"
	"github.com/eksward/eksward/internal/sandbox/sim"
)

const (
	customAMI = "CUSTOM"

	familyAL2          = "AL2"
	familyAL2023       = "AL2023"
	familyBottlerocket = "BOTTLEROCKET"
	familyWindows      = "WINDOWS"

	lastAL2Minor = 32
)

var amiTypes = []string{
	"AL2023_x86_64_STANDARD", "AL2023_x86_64_NEURON", "AL2023_x86_64_NVIDIA", "AL2023_ARM_64_STANDARD", "AL2023_ARM_64_NVIDIA",
	"BOTTLEROCKET_x86_64", "BOTTLEROCKET_x86_64_FIPS", "BOTTLEROCKET_x86_64_NVIDIA", "BOTTLEROCKET_x86_64_NVIDIA_FIPS",
	"BOTTLEROCKET_ARM_64", "BOTTLEROCKET_ARM_64_FIPS", "BOTTLEROCKET_ARM_64_NVIDIA", "BOTTLEROCKET_ARM_64_NVIDIA_FIPS",
	"WINDOWS_CORE_2019_x86_64", "WINDOWS_CORE_2022_x86_64", "WINDOWS_CORE_2025_x86_64",
	"WINDOWS_FULL_2019_x86_64", "WINDOWS_FULL_2022_x86_64", "WINDOWS_FULL_2025_x86_64",
	"AL2_x86_64", "AL2_x86_64_GPU", "AL2_ARM_64",
}

func familyOf(amiType string) string {
	family, _, _ := strings.Cut(amiType, "_")
	return family
}

// release is a day on which AMIs of every family came out.
type release struct{ date time.Time }

func knownReleases() []release {
	return []release{{day(2026, 10, 15)}, {day(2026, 11, 12)}, {day(2026, 12, 10)}}
}

// al2Releases are the last that there will be.
var al2Releases = []release{{day(2025, 10, 23)}, {day(2025, 11, 20)}}

// PublishRelease brings out a newer AMI for every minor and every family but AL2.
func (s *Service) PublishRelease() {
	date := s.w.Now().Truncate(24 * time.Hour)
	if last := s.releases[len(s.releases)-1].date; !date.After(last) {
		date = last.AddDate(0, 0, 1)
	}
	s.releases = append(s.releases, release{date})
}

// Releases lists an AMI type's release versions for a Kubernetes minor, oldest first.
func (s *Service) Releases(amiType, version string) []string {
	v, ok := s.version(version)
	family, releases := familyOf(amiType), s.releases
	if family == familyAL2 {
		ok, releases = ok && v.minor <= lastAL2Minor, al2Releases
	}
	if !ok || !slices.Contains(amiTypes, amiType) {
		return nil
	}
	names := make([]string, len(releases))
	for i, r := range releases {
		switch family {
		case familyBottlerocket: // numbered apart from Kubernetes
			names[i] = fmt.Sprintf("1.%d.0-%08x", 60+i, crc32.ChecksumIEEE([]byte(r.date.Format(time.DateOnly))))
		case familyWindows:
			names[i] = version + "-" + r.date.Format("2006.01.02")
		default:
			names[i] = fmt.Sprintf("%s.%d-%s", version, v.patch, r.date.Format("20060102"))
		}
	}
	return names
}

// pickRelease checks a release version, or picks the newest if none is given.
func (s *Service) pickRelease(amiType, version, wanted string) (string, error) {
	if familyOf(amiType) == familyAL2 && minorOf(version) > lastAL2Minor {
		return "", invalidParameter("AMI Type %s is only supported for kubernetes versions 1.32 or earlier", amiType)
	}
	releases := s.Releases(amiType, version)
	switch {
	case len(releases) == 0:
		return "", invalidParameter("AMI type %s is not valid for Kubernetes version %s", amiType, version)
	case wanted == "":
		return releases[len(releases)-1], nil
	case !slices.Contains(releases, wanted):
		return "", invalidParameter("Requested release version %s is not valid for kubernetes version %s.", wanted, version)
	}
	return wanted, nil
}

// Image returns the id of a release's AMI, which EC2 knows from then on.
func (s *Service) Image(at sim.Scope, amiType, version, release string) string {
	name := strings.ToLower("amazon-eks-node-" + amiType + "-" + version + "-" + release)
	image := ec2sim.Image{ID: fmt.Sprintf("ami-%017x", crc32.ChecksumIEEE([]byte(at.Region+name))), Name: name}
	if strings.Contains(amiType, "_ARM_64") {
		image.Architecture = "arm64"
	}
	s.ec2.SeedImage(at, image)
	return image.ID
}
