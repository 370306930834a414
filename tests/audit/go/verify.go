// Checks Sayso's checkpoint and proofs with Go's own transparency-log packages. The case comes as JSON on
// standard input.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

type input struct {
	Key, Note string
	Entries   []struct {
		Seq    int64
		Header string
		Proof  tlog.RecordProof
	}
	Earlier []struct {
		Note  string
		Proof tlog.TreeProof
	}
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// tlog.ParseTree insists on the origin of Go's own log, so the lines are split here.
func open(text string, verifier note.Verifier) (int64, tlog.Hash) {
	opened, err := note.Open([]byte(text), note.VerifierList(verifier))
	must(err)
	lines := strings.Split(opened.Text, "\n")
	size, err := strconv.ParseInt(lines[1], 10, 64)
	must(err)
	root, err := tlog.ParseHash(lines[2])
	must(err)
	return size, root
}

func main() {
	var in input
	must(json.NewDecoder(os.Stdin).Decode(&in))
	verifier, err := note.NewVerifier(in.Key)
	must(err)
	size, root := open(in.Note, verifier)
	for _, entry := range in.Entries {
		must(tlog.CheckRecord(entry.Proof, size, root, entry.Seq, tlog.RecordHash([]byte(entry.Header))))
	}
	for _, earlier := range in.Earlier {
		oldSize, oldRoot := open(earlier.Note, verifier)
		must(tlog.CheckTree(earlier.Proof, size, root, oldSize, oldRoot))
	}
	fmt.Printf("%d entries, %d earlier checkpoints\n", len(in.Entries), len(in.Earlier))
}
