"""Write results safely, and give each clip a folder for them.

destinations   checks where results are to go, before the work begins
files          writes whole, private files, and never replaces the user's own
folders        gives each clip its own folder, the same in every run
manifest       what `process` and `export` record of each input
tables         CSV that is safe to open in a spreadsheet
"""
