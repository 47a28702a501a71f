package plan

// finish ties up the steps' dependencies and holds.
func (b *builder) finish() Result { return b.Result }
