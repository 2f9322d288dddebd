"""The shell around the libraries: command line, workspace, releases and report."""
