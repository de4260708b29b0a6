"""The pipeline, defined once.

Start at `table.stages`, which has a row for each stage. The stages' functions and outputs are in
`stages/`, and what they read besides is in `sources`. All else derives from the table: `runner`
computes outputs and fingerprints, and `dvc_yaml` describes the stages to DVC.
"""
