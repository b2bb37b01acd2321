"""The galleries and probes that the calibration is chosen by, and that benchmarks measure on."""
