"""Self-hosted fingerprint identification."""
