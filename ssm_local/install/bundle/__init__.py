"""One archive that installs ssm-local on a machine with no network and no compiler."""
