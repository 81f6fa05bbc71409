# The database server of the tests, which create this environment themselves.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - postgis=3
