"""The routes under /v1. Each reads its fields, makes one call, and gives the JSON record."""
