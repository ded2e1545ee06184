"""The admin API, for the console, the command line and the team's scripts."""
