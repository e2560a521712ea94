"""Planning and running of experiments: config, jobs, tuning and invalidation."""
