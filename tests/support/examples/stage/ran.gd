## The names of the functions of the current example that have run.

static var functions := {}
