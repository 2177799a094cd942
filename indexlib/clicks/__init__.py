"""What people searched for and clicked, and the popularity that a build makes of it."""
