package plan

// Teardown plans the deletion of the cluster and all that the record owns.
func Teardown(in Input) Result { return newBuilder(in).finish() }
