"""A trained model at work: predicting, and saving and opening its folder."""
