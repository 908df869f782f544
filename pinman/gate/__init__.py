"""What CI asks of an audit: whether it passes, and which roots a change reaches."""
