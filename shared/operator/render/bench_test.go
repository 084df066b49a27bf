package render_test

import (
	"fmt"
	"strings"
	"testing"
)

// BenchmarkRender shows that the cost for each input stays level as the file grows.
func BenchmarkRender(b *testing.B) {
	for _, count := range []int{10, 10_000} {
		var file strings.Builder
		for i := range count {
			file.WriteString("---\n" + strings.ReplaceAll(clean, "name: app", fmt.Sprint("name: app-", i)))
		}
		b.Run(fmt.Sprint("inputs=", count), func(b *testing.B) {
			for b.Loop() {
				if _, err := run(file.String(), "-f", "-"); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*count), "µs/input")
		})
	}
}
