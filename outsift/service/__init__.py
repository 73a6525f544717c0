"""Starting and stopping the servers: a temporary one for a single run, or all of `outsift serve`."""
