"""Fine-tuning and calibration: the only code that imports torch."""
