"""The files that users bring: images, minutiae records, containers and manifests."""
