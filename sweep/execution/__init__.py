"""Where and when jobs run. No other folder imports Ray."""
