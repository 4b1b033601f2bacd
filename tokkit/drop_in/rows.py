"""The classes in the batches that the first release pickled, whose arrays must still open."""


class Source:
    pass


class Row:
    pass
