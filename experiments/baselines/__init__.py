"""What the three models are compared with."""
