"""What runs inside a cluster, described once for every module that installs it."""
