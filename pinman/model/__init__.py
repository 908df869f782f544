"""The frozen types that the layers pass to each other. No I/O."""
