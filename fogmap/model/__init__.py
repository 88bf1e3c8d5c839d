"""What is learned, how it is kept, and how it is applied hour by hour."""
