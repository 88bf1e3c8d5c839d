"""From coarse weather to the weather at cells or points, lazily and tile by tile."""
