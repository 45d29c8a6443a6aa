package enginetest

import (
	"fmt"
	"strings"
	"testing"

	"yoke/internal/tokens"
)

// BenchmarkTable times each way of seeing and acting as the page grows. Only
// open, full and find should grow with it.
func BenchmarkTable(b *testing.B) {
	for _, rows := range []int{5, 5000, 50000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			d := open(b, table(rows))
			measure := func(name, tool string, arguments args) {
				b.Run(name, func(b *testing.B) {
					for b.Loop() {
						d.do(tool, arguments)
					}
					b.ReportMetric(float64(tokens.Estimate(d.reply)), "tokens")
				})
			}
			measure("click", "click", args{"ref": "button"})
			measure("view", "snapshot", args{})
			measure("full", "snapshot", args{"full": true})
			measure("find", "find", args{"query": "Order 10003"})
			measure("open", "navigate", args{"url": d.site.URL})
		})
	}
}

func BenchmarkFill(b *testing.B) {
	for _, count := range []int{12, 120} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			var page strings.Builder
			for i := range count {
				fmt.Fprintf(&page, "<label>Field %d. <input></label>", i)
			}
			d := open(b, page.String())
			var fields []args
			for i := range count {
				fields = append(fields, args{"ref": d.ref(fmt.Sprintf("Field %d.", i)), "value": "Some words"})
			}
			for b.Loop() {
				d.do("fill", args{"fields": fields})
			}
		})
	}
}
