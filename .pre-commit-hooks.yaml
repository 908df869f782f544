# The rules compare roots, so the hook takes no file names and reads the whole estate.
- id: pinman-check
  name: pinman check
  description: Hold Terraform and OpenTofu version pins and lock files to the policy.
  entry: pinman check
  language: python
  pass_filenames: false
  # pre-commit shows hooks neither deleted files nor symlinks, and either can be the fault.
  always_run: true
