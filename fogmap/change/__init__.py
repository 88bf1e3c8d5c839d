"""Change over time: anomalies, trends, and the breaks that must not pass for either."""
