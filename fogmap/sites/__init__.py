"""Named places side by side: how foggy each is, when, and whether they truly differ."""
