- id: zonegen-check
  name: zonegen check
  description: Run every check of a build on the spec repository, with the zonegen on PATH
  entry: zonegen check --locked
  language: system
  pass_filenames: false
  # A deleted file can break a zone too, and pre-commit lists none.
  always_run: true
