package main

import (
	"context"
	"log"
	"os"

	"example.com/outside/code"
	"github.com/tsalps/tsalps"
)

func main() {
	if os.Args[1] != "deploy" {
		tsalps.Main(code.Units()...)
	}
	p := tsalps.New("chain", code.Units()...)
	p.Read(tsalps.Read{URL: "in.jsonl", Follow: true, Fields: tsalps.Fields{tsalps.As("key", "int"), tsalps.As("n", "int")}}).
		Process(tsalps.Process{Operator: "chain", By: []string{"key"}}).
		Write(tsalps.Write{URL: "chain/", Format: "json"})
	if err := p.Apply(context.Background(), ""); err != nil {
		log.Fatal(err)
	}
}
