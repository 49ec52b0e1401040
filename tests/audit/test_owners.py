import re
from unittest import mock

from owner_path import follow


def test_the_manual_takes_an_owner_from_traffic_to_one_customers_name(lab, caltrop):
    with mock.patch("secrets.token_hex", side_effect=[f"{n:064x}" for n in range(1, 99)]):
        of_model, of_rows, verify = follow(lab, caltrop)
    status, replay, _ = caltrop(*verify)
    for out in (of_model, of_rows, replay):
        assert set(re.findall(r"customer “(.*?)”", out)) == {"acme"}
        assert ("allowing for 201 keys" in out, "last used" in out) == (True, True)
    assert "No other key matches, of 101 tested" in of_model
    assert re.search(r"About 2[4-7]% of the rows", of_rows)
    assert (status, replay.count("which you gave")) == (0, 2)
