package harmony_test

// A situation is something that the simulation must reach for its checks to
// mean anything.
type situation int

const (
	oneSeat situation = iota
	sevenSeats
	namedSeat
	noBeacon
	beaconOutOfReach
	messageLost
	messageRepeated
	messageOvertook
	messagePartitioned
	refusedAsFuture
	refusedForRoom
	crashedWhileSealed
	seatPassedOn
	closedShort
	missedTheClose
	endedComplete
	endedPartial
	endedLapsed
	endedTied
	superseded
	openedByEscrow
	committedAfterReveal
	committedAfterEscrow
	copiedCommitment
	selectiveClose
	earlyReveal
	withheldReveal
	honestRivals
	provedFork
	provedSeatedTwice
	provedCommittedTwice
	provedClosedTwice
	provedRevealedTwice
	provedAbstainedTwice
	provedAbstainedAndActed
	provedFalseReveal
	provedJunkEscrow
	framingRefused
	excusedUnblind
	excusedSecondRecord
	excusedOmission
	excusedVeto
	vetoFailed
	vetoFailedInContest
	omissionLeftRecord
	omissionLoweredAgreement
	verifiedFromBytes
)

var situationNames = [...]string{
	oneSeat:                  "N is 1",
	sevenSeats:               "N is 7",
	namedSeat:                "the request names a validator",
	noBeacon:                 "the network has no beacon",
	beaconOutOfReach:         "a node that cannot reach the beacon gets the pulse from a peer",
	messageLost:              "a message is lost",
	messageRepeated:          "an action arrives again",
	messageOvertook:          "an action arrives before one that it refers to",
	messagePartitioned:       "a partition stops a message",
	refusedAsFuture:          "an action is refused as dated in the future",
	refusedForRoom:           "an action is over a holder's limits",
	crashedWhileSealed:       "a node crashes between its commitment and its reveal",
	seatPassedOn:             "an abstention passes a seat on",
	closedShort:              "an honest seat closes with fewer than N commitments",
	missedTheClose:           "an honest seat is cut off until it is too late to close",
	endedComplete:            "the round ends complete",
	endedPartial:             "the round ends partial",
	endedLapsed:              "the round lapses",
	endedTied:                "a record is a tie",
	superseded:               "a fuller record supersedes a node's partial one",
	openedByEscrow:           "an escrow opens a counted verdict",
	committedAfterReveal:     "a cheat commits after an honest reveal",
	committedAfterEscrow:     "a cheat commits after the escrows open",
	copiedCommitment:         "a cheat copies a commitment",
	selectiveClose:           "a cheat's close leaves a commitment out",
	earlyReveal:              "a cheat reveals before the window opens",
	withheldReveal:           "a cheat withholds the reveal of a counted verdict",
	honestRivals:             "an honest seat closes holding two keys' commitments for one seat",
	provedFork:               "a warrant proves a fork",
	provedSeatedTwice:        "a warrant proves seating twice",
	provedCommittedTwice:     "a warrant proves committing twice",
	provedClosedTwice:        "a warrant proves closing twice",
	provedRevealedTwice:      "a warrant proves revealing twice",
	provedAbstainedTwice:     "a warrant proves abstaining twice",
	provedAbstainedAndActed:  "a warrant proves abstaining and taking part",
	provedFalseReveal:        "a warrant proves a false reveal",
	provedJunkEscrow:         "a warrant proves a junk escrow",
	framingRefused:           "a warrant against an honest agent is refused",
	excusedUnblind:           "a commitment made after a reveal counts, provably",
	excusedSecondRecord:      "there are two complete records, provably",
	excusedOmission:          "leaving evidence out changes the result, provably",
	excusedVeto:              "a commitment that most honest seats held gives no verdict, provably",
	vetoFailed:               "a commitment that most honest seats held counts, though a cheat left it out",
	vetoFailedInContest:      "a commitment that most honest seats held counts, though its seat has a rival",
	omissionLeftRecord:       "a proof with evidence left out gives a lesser record",
	omissionLoweredAgreement: "a proof with evidence left out gives a lower agreement level",
	verifiedFromBytes:        "a proof file is verified from its bytes",
}
