"""One call for each job. `inputs` is a path or several, of any kind that the command line takes.

Throughout, `pipeline` sets how walks are found, `jobs` is the number of processes (by default, one a
core), and `scheduler` is the address of a Dask cluster to use instead.
"""
