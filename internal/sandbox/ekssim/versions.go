package ekssim

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	standardSupport = "STANDARD_SUPPORT"
	extendedSupport = "EXTENDED_SUPPORT"
	unsupported     = "UNSUPPORTED"

	// firstDefault is the default minor for as long as it has standard support.
	firstDefault = 36
)

type kubernetesVersion struct {
	minor, patch                         int
	released, standardEnds, extendedEnds time.Time
}

func day(year int, month time.Month, d int) time.Time {
	return time.Date(year, month, d, 0, 0, 0, 0, time.UTC)
}

func knownVersions() []kubernetesVersion {
	return []kubernetesVersion{
		{31, 14, day(2024, 9, 26), day(2025, 11, 26), day(2026, 11, 26)},
		{32, 9, day(2025, 1, 23), day(2026, 3, 23), day(2027, 3, 23)},
		{33, 8, day(2025, 5, 29), day(2026, 7, 29), day(2027, 7, 29)},
		{34, 6, day(2025, 10, 2), day(2026, 12, 2), day(2027, 12, 2)},
		{35, 4, day(2026, 1, 27), day(2027, 3, 27), day(2028, 3, 27)},
		{36, 2, day(2026, 6, 2), day(2027, 8, 2), day(2028, 8, 2)},
		{37, 0, day(2026, 10, 1), day(2027, 12, 1), day(2028, 12, 1)},
	}
}

// OfferVersion releases the next Kubernetes minor, with its AMIs and add-ons, and returns it.
func (s *Service) OfferVersion() string {
	now := s.w.Now()
	v := kubernetesVersion{s.versions[len(s.versions)-1].minor + 1, 0, now, now.AddDate(0, 14, 0), now.AddDate(0, 26, 0)}
	s.versions = append(s.versions, v)
	return v.name()
}

func (v kubernetesVersion) name() string { return minorName(v.minor) }

func (v kubernetesVersion) status(now time.Time) string {
	switch {
	case now.Before(v.standardEnds):
		return standardSupport
	case now.Before(v.extendedEnds):
		return extendedSupport
	}
	return unsupported
}

func minorName(minor int) string { return "1." + strconv.Itoa(minor) }

// minorOf reads "1.33" as 33, and anything else as 0.
func minorOf(version string) int {
	minor, err := strconv.Atoi(strings.TrimPrefix(version, "1."))
	if err != nil || minorName(minor) != version {
		return 0
	}
	return minor
}

func (s *Service) version(name string) (kubernetesVersion, bool) {
	i := minorOf(name) - s.versions[0].minor
	if i < 0 || i >= len(s.versions) {
		return kubernetesVersion{}, false
	}
	return s.versions[i], true
}

func (s *Service) defaultVersion() string {
	for _, v := range s.versions {
		if v.minor >= firstDefault && v.status(s.w.Now()) == standardSupport {
			return v.name()
		}
	}
	return s.versions[len(s.versions)-1].name()
}

// checkSupport refuses a version that a cluster with the support type may not run.
func (s *Service) checkSupport(name, supportType string) error {
	v, ok := s.version(name)
	switch status := v.status(s.w.Now()); {
	case !ok || status == unsupported:
		return invalidParameter("unsupported Kubernetes version %s", name)
	case status == extendedSupport && supportType == "STANDARD":
		return invalidParameter("Kubernetes version %s is in extended support, so the upgrade policy must be EXTENDED.", name)
	}
	return nil
}

type versionInformation struct {
	ClusterVersion           string `json:"clusterVersion"`
	ClusterType              string `json:"clusterType"`
	DefaultPlatformVersion   string `json:"defaultPlatformVersion"`
	DefaultVersion           bool   `json:"defaultVersion"`
	ReleaseDate              Time   `json:"releaseDate"`
	EndOfStandardSupportDate Time   `json:"endOfStandardSupportDate"`
	EndOfExtendedSupportDate Time   `json:"endOfExtendedSupportDate"`
	Status                   string `json:"status"`
	VersionStatus            string `json:"versionStatus"`
	KubernetesPatchVersion   string `json:"kubernetesPatchVersion"`
}

func (v kubernetesVersion) platform() string { return "eks." + strconv.Itoa(3*v.patch+2) }

func (s *Service) describeClusterVersions(c *call) (any, error) {
	query := c.query()
	named := query["clusterVersions"]
	wanted := cmp.Or(query.Get("versionStatus"), strings.ToUpper(strings.ReplaceAll(query.Get("status"), "-", "_")))
	all := query.Get("includeAll") == "true" || named != nil || wanted != ""
	var found []versionInformation
	for _, v := range slices.Backward(s.versions) {
		status, isDefault := v.status(s.w.Now()), v.name() == s.defaultVersion()
		switch {
		case status == unsupported && !all:
		case wanted != "" && wanted != status:
		case named != nil && !slices.Contains(named, v.name()):
		case query.Get("defaultOnly") == "true" && !isDefault:
		default:
			found = append(found, versionInformation{
				v.name(), "eks", v.platform(), isDefault, Time{v.released}, Time{v.standardEnds}, Time{v.extendedEnds},
				strings.ToLower(strings.ReplaceAll(status, "_", "-")), status, fmt.Sprintf("1.%d.%d", v.minor, v.patch),
			})
		}
	}
	newestFirst := func(v versionInformation) string { return strconv.Itoa(9999 - minorOf(v.ClusterVersion)) }
	return list(s, c, "clusterVersions", found, newestFirst)
}
