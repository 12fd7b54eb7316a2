"""The shard matcher: one slice of every gallery, in memory."""
