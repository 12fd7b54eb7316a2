"""The coordinator: the public API. It keeps no state, and leaves computing to the others."""
