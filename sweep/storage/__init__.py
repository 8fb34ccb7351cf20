"""The results folder and model files, in this format and in older ones."""
