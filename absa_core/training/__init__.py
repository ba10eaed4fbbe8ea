"""From labelled rows to weights: the data, Keras's `fit` with its callbacks, and calibration."""
