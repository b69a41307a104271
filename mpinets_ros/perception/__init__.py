"""From depth to a labelled cloud in the base frame."""
