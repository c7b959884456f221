"""The hints for ids that were damaged on their way."""

from support import fails


def test_id_that_a_spreadsheet_has_rounded_is_called_that(db):
    with fails("22P02", "7.9E+17", "spreadsheet has rounded"):
        db.execute("SELECT extract_timestamp('7.9E+17')")
    with fails("22P02", "base62_decode"):
        db.execute("SELECT extract_timestamp('KMr09BZPfn')")
