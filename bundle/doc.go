// Package bundle reads, writes and checks attestation bundles, formats v1 to
// v2. A bundle states the metrics of an evaluation run, and commits to the
// run's samples with the root of a Merkle tree.
//
// [Parse] and [ReadFile] read a bundle. [New] makes one from a [Draft] and a
// [Tree]; package logs does that for the output of a harness. A [Challenge]
// asks the holder of the samples to prove some of them, and [Bundle.Check]
// judges the [Response].
package bundle
