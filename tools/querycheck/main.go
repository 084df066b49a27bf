// Command querycheck reads a job's metrics on its standard input, and fails unless they hold every series
// and label that the alerts and the dashboard ask of that job.
package main

import (
	"flag"
	"fmt"
	"os"
)

func main() {
	dir := flag.String("monitoring", "manifests/monitoring", "Folder of the rules and the dashboard.")
	job := flag.String("job", "", "The job under which Prometheus scrapes these metrics.")
	flag.Parse()
	queries, err := loadQueries(*dir)
	if err == nil {
		err = checkScrape(queries, *job, os.Stdin)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "querycheck:", err)
		os.Exit(1)
	}
}
