package spec

import (
	"strconv"
	"strings"
)

// Version is a Kubernetes version, as major.minor.
type Version string

// Keep, as a node group's version, leaves the group on the version that it has.
const Keep Version = "keep"

// Minor is the minor number of a 1.x version, or 0 for anything else.
func (v Version) Minor() int {
	digits, ok := strings.CutPrefix(string(v), "1.")
	if !ok {
		return 0
	}
	minor, err := strconv.Atoi(digits)
	if err != nil || minor < 0 {
		return 0
	}
	return minor
}

// Add returns the version n minors later.
func (v Version) Add(n int) Version { return Version("1." + strconv.Itoa(v.Minor()+n)) }
