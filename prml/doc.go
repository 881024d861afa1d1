// Package prml reads, hashes and evaluates Pre-Registered ML Manifests,
// versions 0.1 and 0.2.
//
// A manifest states the bar that an evaluation must clear. Its hash, recorded
// before the run, is the lock: layout, comments and key order do not change
// it, and any change of a value does. [Parse] and [ReadFile] return only valid
// manifests, which never change afterwards. A later change is an amendment,
// and a [Chain] checks a series of them.
//
// Hashes agree with those of the reference implementation, falsify 0.7.2.
// docs/prml.md lists where the two accept different files.
package prml
