"""Open-set learning: find the regions that no class covers, and learn them as topics."""
