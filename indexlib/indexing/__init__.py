"""The build: a corpus becomes a version of the index. `dataflow` shows the stages in order."""
