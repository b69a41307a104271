"""The sections of the config file. `config/mpinets.yaml` explains each key."""
