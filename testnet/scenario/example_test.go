package scenario_test

import (
	"context"
	"fmt"
	"io"
	"log"

	"example.org/valid/testnet/scenario"
)

func ExampleFind() {
	halve, err := scenario.Find("halve")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(halve.Summary)
	// Output: half of 50 nodes are lost at once: every record with a copy left is back at 8
}

// This takes some seconds and needs the valid command, so go test only compiles it.
func ExampleScenario_Run() {
	crash, err := scenario.Find("crash")
	if err != nil {
		log.Fatal(err)
	}
	figures, err := crash.Run(context.Background(), scenario.Env{Exe: "valid", Short: true, Progress: io.Discard})
	for _, figure := range figures {
		fmt.Println(figure.Name, figure.Value)
	}
	if err != nil {
		log.Fatal(err)
	}
}
