"""What every service runs on: settings, TLS, keys, health, metrics and logs."""
