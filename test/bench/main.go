// Command bench measures eksward's speed and cost, and prints each figure beside its
// target. It runs from the repository's root. docs/performance.md gives the method.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"strings"
)

// options are the command's flags.
type options struct {
	seeds, regions int
	// release holds the binaries that are deployed, and host the same built for this computer.
	release, host string
}

// row is a line of the table.
type row struct {
	measure, figure, target string
	holds                   bool
	// notes explain the figure, and are printed below the table.
	notes []string
}

// part measures rows that share their runs.
type part struct {
	name string
	run  func(options) []row
}

var parts = []part{
	{"lifecycle", lifecycle}, {"latency", latency}, {"fleet", fleet}, {"planning", planning}, {"binaries", binaries}, {"idle", idle},
}

func main() {
	var o options
	flag.IntVar(&o.seeds, "seeds", 20, "how many seeds to take the median of")
	flag.IntVar(&o.regions, "regions", len(regions), "how many regions of 100 clusters the fleet has")
	flag.StringVar(&o.release, "release", "build/functions", "the `folder` of the functions that are deployed")
	flag.StringVar(&o.host, "host", "build/bench/functions", "the `folder` of the functions built for this computer")
	only := flag.String("only", "", "run only these `parts`, with commas between: "+strings.Join(partNames(), ", "))
	profile := flag.String("cpuprofile", "", "write a CPU profile to this `file`")
	flag.Parse()
	if err := run(o, *only, *profile); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func partNames() (names []string) {
	for _, p := range parts {
		names = append(names, p.name)
	}
	return names
}

func run(o options, only, profile string) (err error) {
	defer func() {
		r := recover()
		if f, ok := r.(failure); ok {
			err = f.error
		} else if r != nil {
			panic(r)
		}
	}()
	if o.seeds < 1 || o.regions < 2 || o.regions > len(regions) {
		failf("-seeds must be at least 1, and -regions from 2 to %d", len(regions))
	}
	chosen := strings.Split(cmp.Or(only, strings.Join(partNames(), ",")), ",")
	for _, name := range chosen {
		if !slices.Contains(partNames(), name) {
			failf("there is no part %q: choose from %s", name, strings.Join(partNames(), ", "))
		}
	}
	if profile != "" {
		check(pprof.StartCPUProfile(must(os.Create(profile))))
		defer pprof.StopCPUProfile()
	}
	debug.SetGCPercent(400) // the sandbox makes much garbage, and keeps little
	var rows []row
	fmt.Println("| Measure | Measured | Target | Verdict |\n|---|---|---|---|")
	for _, p := range parts {
		if !slices.Contains(chosen, p.name) {
			continue
		}
		for _, r := range p.run(o) {
			fmt.Printf("| %s | %s | %s | %s |\n", r.measure, r.figure, r.target, map[bool]string{true: "holds", false: "**misses**"}[r.holds])
			rows = append(rows, r)
		}
	}
	return conclude(rows)
}

func conclude(rows []row) error {
	missed := 0
	fmt.Println()
	for _, r := range rows {
		for _, note := range r.notes {
			fmt.Println("-", note)
		}
		if !r.holds {
			missed++
		}
	}
	if missed > 0 {
		return fmt.Errorf("%d of %d rows miss their targets", missed, len(rows))
	}
	return nil
}

// failure ends the run, since no figure would mean anything after it.
type failure struct{ error }

func failf(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
