package node

import "testing"

func TestWhoseAnswersEndAProbation(t *testing.T) {
	for name, test := range map[string]struct {
		canvass
		ends bool
	}{
		"most of the known peers":                 {canvass{holders: 2, holdersHeard: 2, known: 3, knownHeard: 2}, true},
		"half of them, with later actions":        {canvass{holders: 1, holdersHeard: 1, known: 2, knownHeard: 1, tookBack: true}, false},
		"the known peers, but few of the holders": {canvass{holders: 8, holdersHeard: 4, known: 2, knownHeard: 2}, false},
		"only newcomers, however many":            {canvass{holders: 8, holdersHeard: 8, known: 8}, false},
		"five new holders, with later actions":    {canvass{holders: 5, holdersHeard: 5, known: 8, tookBack: true}, true},
		"four new holders, with later actions":    {canvass{holders: 4, holdersHeard: 4, known: 8, tookBack: true}, false},
		"five holders and one known peer":         {canvass{holders: 8, holdersHeard: 5, known: 8, knownHeard: 1}, true},
		"a newcomer, when none was known":         {canvass{holders: 1, holdersHeard: 1}, false},
		"later actions, when none was known":      {canvass{holders: 1, holdersHeard: 1, tookBack: true}, true},
	} {
		if doubt := test.doubt(); (doubt == nil) != test.ends {
			t.Errorf("%s: %v", name, doubt)
		}
	}
}
