"""HTTP and JSON, and the console: one more client of the coordinator, with the caller's key."""
