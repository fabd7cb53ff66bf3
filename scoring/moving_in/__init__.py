"""Moving in: judgments that were made elsewhere become a round that is marked as imported.

`table` and `label_studio` read a file into a `Source`, `checking` puts its ratings on scales, and `storing` writes the
round. Nobody is paid for imported work, and it says nothing about any expert of the workforce.
"""
