"""From hours to fog days and fog hours by season, month or year."""
