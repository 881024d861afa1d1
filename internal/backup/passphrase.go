package backup

import (
	"errors"
	"io"

	"filippo.io/age"

	"example.org/valid/internal/fault"
)

// maxWorkFactor keeps a file from asking for more than 1 GiB of memory.
const maxWorkFactor = 20

// A Passphrase encrypts a file, in age's format.
type Passphrase struct {
	Text string
	// WorkFactor is the logarithm of scrypt's cost. Zero gives age's own.
	WorkFactor int
}

// An Ask returns a passphrase. It is called only for a file that needs one.
type Ask func() (string, error)

func (p Passphrase) encrypt(w io.Writer, fill func(io.Writer) error) error {
	recipient, err := age.NewScryptRecipient(p.Text)
	if err != nil {
		return fault.Invalid.Wrap(err)
	}
	if p.WorkFactor != 0 {
		recipient.SetWorkFactor(p.WorkFactor)
	}
	sealed, err := age.Encrypt(w, recipient)
	if err != nil {
		return err
	}
	if err := fill(sealed); err != nil {
		return err
	}
	return sealed.Close()
}

func decrypt(r io.Reader, ask Ask) (io.Reader, error) {
	text, err := ask()
	if err != nil {
		return nil, err
	}
	identity, err := age.NewScryptIdentity(text)
	if err != nil {
		return nil, fault.Invalid.Wrap(err)
	}
	identity.SetMaxWorkFactor(maxWorkFactor)
	plain, err := age.Decrypt(r, identity)
	if errors.Is(err, age.ErrIncorrectIdentity) {
		return nil, fault.Invalid.Errorf("the passphrase does not open it: give the one that it was made with")
	}
	return plain, damaged(err)
}

// damaged marks an error in reading a copy.
func damaged(err error) error {
	if err == nil || fault.Marked(err) {
		return err
	}
	return fault.Tampered.Errorf("it is cut short or damaged (%w): use another copy", err)
}
