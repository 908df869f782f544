"""What would change, as data. Nothing here writes."""
