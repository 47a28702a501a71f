package main

import (
	"math"
	"slices"
)

// sample holds the results of several runs.
type sample []float64

func (s *sample) add(value float64) { *s = append(*s, value) }

func (s sample) median() float64 {
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(s)-1)/2] + sorted[len(s)/2]) / 2
}

// percentile is the least value that p percent of the sample do not exceed.
func (s sample) percentile(p int) float64 {
	return slices.Sorted(slices.Values(s))[int(math.Ceil(float64(p*len(s))/100))-1]
}

func (s sample) worst() float64 { return slices.Max(s) }
