"""Units of work: plain data that crosses to a worker, where it runs and posts its rows to the inbox."""
