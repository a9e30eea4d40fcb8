//go:build linux

package main

import (
	"fmt"
	"slices"
	"strings"
)

// report prints a Markdown table of medians.
type report struct{ withBaseline bool }

func (r report) printHead() {
	titles := []string{"Work", "patchbay", "Peers", "Best peer ÷ patchbay"}
	if r.withBaseline {
		titles = append(titles, "Baseline", "Baseline ÷ patchbay")
	}
	printTitles(titles)
}

func printTitles(titles []string) {
	printCells(titles)
	fmt.Println(strings.Repeat("|---", len(titles)) + "|")
}

func (r report) printRow(w work, clients []*client, samples map[*client][]float64) {
	var ours, earlier float64
	var peers []string
	var peerMedians []float64
	for _, c := range clients {
		if samples[c] == nil {
			continue
		}
		figure := median(samples[c])
		switch c.role {
		case current:
			ours = figure
		case baseline:
			earlier = figure
		case peer:
			peers = append(peers, fmt.Sprintf("%s %.*f", c.name, w.decimals, figure))
			peerMedians = append(peerMedians, figure)
		}
	}

	peerRatio := ""
	if peerMedians != nil {
		peerRatio = ratio(slices.Min(peerMedians), ours, 1)
	}
	decimals := max(w.decimals, 1)
	cells := []string{w.name, fmt.Sprintf("%.*f", decimals, ours), strings.Join(peers, ", "), peerRatio}
	if r.withBaseline {
		cells = append(cells, fmt.Sprintf("%.*f", decimals, earlier), ratio(earlier, ours, 2))
	}
	printCells(cells)
}

func printCells(cells []string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	// For an odd number of values, both are the middle one.
	lower := sorted[(len(sorted)-1)/2]
	upper := sorted[len(sorted)/2]
	return (lower + upper) / 2
}

// ratio is empty if there is nothing to divide by.
func ratio(theirs, ours float64, decimals int) string {
	if ours <= 0 {
		return ""
	}
	return fmt.Sprintf("%.*f", decimals, theirs/ours)
}
