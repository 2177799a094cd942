"""The query and click logs, and the popularity scores that a build computes from clicks."""
