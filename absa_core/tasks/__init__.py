"""What a model is asked: one class a row, a polarity for each aspect, or a tag for each word."""
